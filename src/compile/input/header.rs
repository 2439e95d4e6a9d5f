//! The `study` header.

use super::settings::check_settings;
use crate::base::source::{SourceId, Span};
use crate::compile::prelude::*;

#[derive(Debug)]
pub struct StudyHeader {
    pub title: String,
    pub description: Option<String>,
    /// Absent if the header could not be read.
    pub data: Option<Word>,
    pub seed: u64,
    pub guidelines: Vec<Guideline>,
    pub is_absent: bool,
}

/// `is_excused` says that the file may lack one.
pub fn read_header(
    main: SourceId,
    declarations: &[Declaration],
    is_excused: bool,
    errors: &mut Vec<Diagnostic>,
) -> StudyHeader {
    let mut headers = declarations.iter().filter_map(|declaration| match &declaration.kind {
        DeclarationKind::Study { title, block } if title.span.source == main => {
            Some((title, block, &declaration.description))
        }
        _ => None,
    });
    let mut header = StudyHeader {
        title: String::new(),
        description: None,
        data: None,
        seed: 1,
        guidelines: Vec::new(),
        is_absent: true,
    };
    let Some((title, block, description)) = headers.next() else {
        if !is_excused {
            let start = Span::new(main, 0..0);
            let error = error!(start, "this file has no `study` header");
            errors.push(error.help("start it with `study \"Title\" { data: \"data.toml\" }`"));
        }
        return header;
    };
    for (second, ..) in headers {
        let error = error!(second.span, "a file has one `study` header");
        errors.push(
            error.label(title.span, "the first is here").help("give each study a file of its own"),
        );
    }
    header.title = title.text.clone();
    header.description = description.clone();
    header.data = Some(Word { text: "data.toml".to_owned(), span: title.span });
    header.is_absent = false;
    let settings = check_settings("`study`", block, &["data", "seed", "checklist"], false, errors);
    for (name, setting) in settings {
        let span = setting.values_span();
        match (name, setting.values.as_slice()) {
            ("data", [Expr { kind: ExprKind::Text(text), .. }]) => {
                header.data = Some(Word { text: text.clone(), span });
            }
            ("seed", [Expr { kind: ExprKind::Number(seed), .. }])
                if seed.fract() == 0.0 && *seed < 9e15 =>
            {
                header.seed = *seed as u64;
            }
            ("checklist", values) => header.guidelines = guidelines(values, errors),
            ("data", _) => {
                header.data = None;
                let error = error!(span, "`data:` takes one path in quotes");
                errors.push(error.help("write it as `data: \"data.toml\"`"));
            }
            _ => errors.push(error!(span, "`seed:` takes one whole number of up to 15 digits")),
        }
    }
    header
}

fn guidelines(values: &[Expr], errors: &mut Vec<Diagnostic>) -> Vec<Guideline> {
    let mut guidelines = Vec::new();
    for value in values {
        let written = value.as_name().unwrap_or_default();
        match Guideline::NAMED.into_iter().find(|(name, _)| *name == written) {
            Some((_, known)) => guidelines.extend((!guidelines.contains(&known)).then_some(known)),
            None => {
                let names = Guideline::NAMED.map(|(name, _)| name);
                let error = error!(value.span, "`checklist:` takes {}", list_names(names, "or"));
                errors.push(error.help("write it as `checklist: record_pe`"));
            }
        }
    }
    guidelines
}
