//! `report.tex`: one file, with its tables and figures in it.

mod escape;
mod picture;

use std::collections::BTreeSet;

use super::blocks::{Manuscript, ManuscriptBlock};
use super::columns::{CELL_PADDING, FittedTable};
use super::text::{Paragraph, ParagraphKind, TextRun};
use escape::{OTHER_SCRIPT, escape, escape_code};

pub(super) fn source(manuscript: &Manuscript) -> String {
    let mut colours = BTreeSet::new();
    let mut body = format!(
        "{{\\LARGE\\bfseries\\raggedright {}\\par}}\n\\medskip\n",
        escape(manuscript.title)
    );
    let mut is_landscape = false;
    for (block, needs_landscape) in manuscript.blocks_with_orientation() {
        if needs_landscape != is_landscape {
            body += if needs_landscape { "\n\\begin{landscape}\n" } else { "\n\\end{landscape}\n" };
            is_landscape = needs_landscape;
        }
        body += &match block {
            ManuscriptBlock::Paragraph(text) => paragraph(text),
            ManuscriptBlock::Table(fitted) => table(fitted),
            ManuscriptBlock::Figure { caption, picture, .. } => format!(
                "\n\\begin{{figure}}[H]\n\\centering\n{}\\caption[]{{{}}}\n\\end{{figure}}\n",
                picture::tikz(picture, caption, &mut colours),
                escape(caption)
            ),
        };
    }
    if is_landscape {
        body += "\n\\end{landscape}\n";
    }
    let preamble = preamble(&manuscript.stamp, &colours, body.contains(OTHER_SCRIPT));
    format!("{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n")
}

fn preamble(stamp: &str, colours: &BTreeSet<String>, has_other_scripts: bool) -> String {
    let mut preamble = include_str!("preamble.tex").to_owned();
    if has_other_scripts {
        preamble =
            format!("% !TEX program = xelatex\n{preamble}{}", include_str!("other_scripts.tex"));
    }
    preamble += "\n";
    for colour in colours {
        preamble += &format!("\\definecolor{{c{colour}}}{{HTML}}{{{colour}}}\n");
    }
    if !stamp.is_empty() {
        preamble += &format!("\\pagestyle{{myheadings}}\n\\markright{{{}}}\n", escape(stamp));
    }
    // A checkout may have changed the line ends of the included files.
    preamble.replace('\r', "")
}

fn run(run: &TextRun) -> String {
    let mut text = escape(&run.text);
    if run.is_struck_out {
        // Word by word, since what is struck out cannot be broken.
        let words = run.text.split(' ').map(|word| format!("\\struckout{{{}}}", escape(word)));
        text = Vec::from_iter(words).join(" ");
    }
    let commands = [(run.is_code, "texttt"), (run.is_italic, "emph"), (run.is_bold, "textbf")];
    let commands = commands.into_iter().filter(|(is_set, _)| *is_set);
    commands.fold(text, |text, (_, command)| format!("\\{command}{{{text}}}"))
}

fn paragraph(Paragraph { kind, runs }: &Paragraph) -> String {
    // In braces where runs meet, so that their ends form no ligature or empty line.
    let text = Vec::from_iter(runs.iter().map(run)).join("{}");
    match kind {
        ParagraphKind::Heading(level) => {
            format!("\n\\{}section*{{{text}}}\n", "sub".repeat(level - 1))
        }
        ParagraphKind::Body => format!("\n{text}\n\n"),
        ParagraphKind::Caution => format!("\n\\caution{{{text}}}\n"),
        ParagraphKind::Definition => format!("\\definition{{{text}}}\n"),
        ParagraphKind::Indented { depth, marker } => {
            format!("\\indented{{{depth}}}{{{}}}{{{text}}}\n", escape(marker))
        }
        ParagraphKind::Code => {
            let line = String::from_iter(runs.iter().map(|run| escape_code(&run.text)));
            format!("\\codeline{{{line}}}\n")
        }
    }
}

fn table(table: &FittedTable) -> String {
    let FittedTable { columns, font_size, .. } = table;
    let shapes = String::from_iter(columns.iter().map(|column| {
        let kind = if column.is_text { 'L' } else { 'R' };
        format!("{kind}{{{:.1}bp}}", column.width - 2.0 * CELL_PADDING - 0.1)
    }));
    let headings = Vec::from_iter(columns.iter().map(|column| {
        let side = if column.is_text { "raggedright" } else { "raggedleft" };
        format!("\\heading\\{side}{{{}}}", escape(&column.heading))
    }));
    let head = format!("\\toprule\n{} \\\\*\n\\midrule\n", headings.join(" &\n"));
    // Each `longtable` takes a number, with or without a caption.
    let same_number = "\\addtocounter{table}{-1}\n";
    let (before, caption, after) = match (table.number, table.is_continued) {
        (0, _) => ("", String::new(), same_number),
        (_, true) => (same_number, "\\caption[]{Continued.}\\\\\n".to_owned(), ""),
        (_, false) => ("", format!("\\caption[]{{{}}}\\\\\n", escape(&table.caption)), ""),
    };
    let rows = String::from_iter(table.rows.iter().enumerate().map(|(position, row)| {
        let indent = if row.is_indented { "\\subrow " } else { "" };
        let cells = Vec::from_iter(row.cells.iter().map(|cell| escape(cell)));
        let unbroken = if table.keeps_with_next(position) { "*" } else { "" };
        format!("{indent}{} \\\\{unbroken}\n", cells.join(" & "))
    }));
    let notes = match table.notes.as_str() {
        "" => "\\medskip".to_owned(),
        notes => format!("\\tablenotes{{{}}}", escape(notes)),
    };
    format!(
        "\n{before}{{\\fontsize{{{font_size}}}{{{}}}\\selectfont\\setlength\\LTcapwidth{{\\linewidth}}\n\\begin{{longtable}}{{{shapes}}}\n{caption}{head}\\endfirsthead\n{head}\\endhead\n\\bottomrule\n\\endlastfoot\n{rows}\\end{{longtable}}}}\n{after}{notes}\n",
        font_size + 2.0
    )
}
