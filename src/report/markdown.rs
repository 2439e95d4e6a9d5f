//! Text as Markdown, and an author's Markdown made safe to show.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::results::Passage;

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// Text that shows as itself, in a paragraph, a heading or a table's cell.
pub(super) fn escape(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let leading_digits = characters.iter().take_while(|c| c.is_ascii_digit()).count();
    let mut escaped = String::new();
    for (at, character) in characters.iter().copied().enumerate() {
        let ends_list_number =
            at == leading_digits && at > 0 && characters.get(at + 1) == Some(&' ');
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if is_inside_word(&characters, at) => escaped.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => {
                escaped.extend(['\\', character])
            }
            '-' | '+' | '=' if at == 0 => escaped.extend(['\\', character]),
            '.' | ')' if ends_list_number => escaped.extend(['\\', character]),
            _ if character.is_control() => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped
}

fn is_inside_word(characters: &[char], at: usize) -> bool {
    at > 0
        && [at - 1, at + 1]
            .iter()
            .all(|at| characters.get(*at).is_some_and(|c| c.is_alphanumeric()))
}

/// The passages as one Markdown text in which raw HTML shows as text, images are links, and links
/// that could run a script are not links.
pub(super) fn sanitised(passages: &[Passage]) -> String {
    let parts = passages.iter().map(|passage| match passage {
        Passage::Markdown(text) => text.clone(),
        Passage::Literal(text) => escape(text),
    });
    let mut text = parts.collect::<String>().trim().to_owned();
    // Disarming one construct can uncover another that was inside it.
    while let hazards @ [_, ..] = hazards(&text).as_slice() {
        for at in hazards.iter().rev() {
            let entity = format!("&#{};", text.as_bytes()[*at]);
            text.replace_range(*at..=*at, &entity);
        }
    }
    close_fence(text)
}

/// The positions of the `<`, `!` and `[` that start something unsafe, in order.
fn hazards(text: &str) -> Vec<usize> {
    let mut found = Vec::new();
    for (event, range) in Parser::new_ext(text, OPTIONS).into_offset_iter() {
        match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                found.extend(text[range.clone()].match_indices('<').map(|(at, _)| range.start + at))
            }
            Event::Start(Tag::Image { .. }) => found.push(range.start),
            Event::Start(Tag::Link { dest_url, .. }) if !is_harmless(&dest_url) => {
                found.push(range.start)
            }
            _ => {}
        }
    }
    found.sort_unstable();
    found.dedup();
    found.retain(|at| matches!(text.as_bytes()[*at], b'<' | b'!' | b'['));
    found
}

fn is_harmless(url: &str) -> bool {
    let scheme = url.split(['/', '?', '#']).next().and_then(|start| start.split_once(':'));
    scheme.is_none_or(|(scheme, _)| {
        ["http", "https", "mailto"].contains(&scheme.to_lowercase().as_str())
    })
}

/// A code fence that is left open would swallow the rest of `report.md`.
fn close_fence(text: String) -> String {
    let probe = format!("{text}\n\n# End\n");
    let last = Parser::new_ext(&probe, OPTIONS).into_offset_iter().last();
    let Some((Event::End(TagEnd::CodeBlock), block)) = last else { return text };
    let fence: String =
        probe[block].trim_start().chars().take_while(|c| matches!(c, '`' | '~')).collect();
    format!("{text}\n{fence}")
}

pub(super) fn events(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, OPTIONS)
}

/// Takes what [`sanitised`] gave. Headings are put below the section's own.
pub(super) fn to_html(markdown: &str) -> String {
    let events = events(markdown).map(|event| match event {
        Event::Start(Tag::Heading { level, id, classes, attrs }) => {
            Event::Start(Tag::Heading { level: level.max(HeadingLevel::H3), id, classes, attrs })
        }
        Event::End(TagEnd::Heading(level)) => {
            Event::End(TagEnd::Heading(level.max(HeadingLevel::H3)))
        }
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(markdown: &str) -> String {
        to_html(&sanitised(&[Passage::Markdown(markdown.into())]))
    }

    #[test]
    fn escaped_text_is_read_back_as_itself() {
        for text in [
            "*a* _b_ c_d `e` [f](g) <b>h</b> a|b &amp; \\ ~~i~~ ![j](k)",
            "# a",
            "- a",
            "1. a",
            "> a",
            "+ a",
        ] {
            let escaped = escape(text);
            let events: Vec<Event> = Parser::new_ext(&escaped, OPTIONS).collect();
            let texts = events[1..events.len() - 1].iter().map(|event| match event {
                Event::Text(text) => text.to_string(),
                other => panic!("{other:?} in {escaped}"),
            });
            assert_eq!(texts.collect::<String>(), text);
        }
    }

    #[test]
    fn an_authors_markdown_keeps_its_emphasis_and_links_but_runs_nothing() {
        assert_eq!(
            html("*a* [b](https://example.org) `<i>`"),
            "<p><em>a</em> <a href=\"https://example.org\">b</a> <code>&lt;i&gt;</code></p>\n"
        );
        let hostile = html(
            "<div>\n[a](javascript:x) <script>b</script>\n\n![c](https://example.org/c.png) <JavaScript:d> [e][f]\n\n[f]: data:text/html,g",
        );
        for markup in
            ["<div", "<script", "<img", "href=\"javascript", "href=\"JavaScript", "href=\"data"]
        {
            assert!(!hostile.contains(markup), "{hostile}");
        }
    }

    #[test]
    fn an_open_code_fence_is_closed() {
        assert_eq!(sanitised(&[Passage::Markdown("a\n````r\nb".into())]), "a\n````r\nb\n````");
    }
}
