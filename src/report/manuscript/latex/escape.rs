//! Text that LaTeX sets as itself.

/// Starts the text that needs another font.
pub const OTHER_SCRIPT: &str = "\\otherscript{";
/// A longer word may be broken anywhere.
const LONGEST_WORD: usize = 24;
/// The source goes on in a new line at the next space.
const LONGEST_LINE: usize = 100;
/// These are set as mathematics where they stand alone, as in τ², and need no other font then.
const GREEK: [(char, &str); 12] = [
    ('α', "alpha"),
    ('β', "beta"),
    ('γ', "gamma"),
    ('δ', "delta"),
    ('θ', "theta"),
    ('κ', "kappa"),
    ('λ', "lambda"),
    ('μ', "mu"),
    ('σ', "sigma"),
    ('τ', "tau"),
    ('χ', "chi"),
    ('Ω', "Omega"),
];

pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut line_start = 0;
    for (position, word) in text.split(is_blank).enumerate() {
        if position > 0 && escaped.len() - line_start > LONGEST_LINE && !word.is_empty() {
            escaped.push('\n');
            line_start = escaped.len();
        } else if position > 0 {
            escaped.push(' ');
        }
        escaped += &escape_word(word);
    }
    escaped
}

/// As [`escape`], but every space is kept.
pub fn escape_code(line: &str) -> String {
    Vec::from_iter(line.split(is_blank).map(escape_word)).join("\\ ")
}

fn is_blank(character: char) -> bool {
    character.is_control() || character.is_whitespace() && character != '\u{A0}'
}

fn escape_word(word: &str) -> String {
    let characters = Vec::from_iter(word.chars().filter(|character| !is_invisible(*character)));
    let is_long = characters.len() > LONGEST_WORD;
    let pieces = characters.chunk_by(|one, next| share_a_font(*one, *next));
    let mut escaped = String::new();
    let mut previous = None;
    for piece in pieces {
        if previous.is_some() && (is_long || is_ideograph(piece[0])) {
            escaped += "\\allowbreak{}";
        } else if previous == Some(piece[0]) && matches!(piece[0], '-' | ',') {
            // Two of them would form another sign.
            escaped += "\\kern0pt{}";
        }
        escaped += &escape_piece(piece);
        previous = Some(piece[0]);
    }
    escaped
}

fn escape_piece(piece: &[char]) -> String {
    let first = piece[0];
    let mathematics = GREEK.iter().find(|(letter, _)| piece == [*letter]).map(|(_, name)| *name);
    match (command(first), mathematics.or(symbol(first))) {
        (Some(command), _) => command.to_owned(),
        (_, Some(name)) => format!("\\ensuremath{{\\{name}}}"),
        _ if is_latin(first) => first.to_string(),
        _ => in_other_script(piece),
    }
}

fn in_other_script(piece: &[char]) -> String {
    let codes =
        Vec::from_iter(piece.iter().map(|character| format!("{:04X}", u32::from(*character))));
    let text = String::from_iter(piece);
    let text = match piece[0] {
        '\u{590}'..='\u{5FF}' => format!("\\leftwards{{Hebrew}}{{{text}}}"),
        '\u{600}'..='\u{6FF}' => format!("\\leftwards{{Arabic}}{{{text}}}"),
        '\u{900}'..='\u{97F}' => format!("\\shaped{{Devanagari}}{{{text}}}"),
        _ => text,
    };
    format!("{OTHER_SCRIPT}{}}}{{{text}}}", codes.join(","))
}

fn command(character: char) -> Option<&'static str> {
    Some(match character {
        '\\' => "\\textbackslash{}",
        '{' => "\\{",
        '}' => "\\}",
        '$' => "\\$",
        '&' => "\\&",
        '#' => "\\#",
        '%' => "\\%",
        '_' => "\\_",
        '^' => "\\textasciicircum{}",
        '~' => "\\textasciitilde{}",
        '<' => "\\textless{}",
        '>' => "\\textgreater{}",
        '|' => "\\textbar{}",
        '"' => "\\textquotedbl{}",
        '\'' => "\\textquotesingle{}",
        '`' => "\\textasciigrave{}",
        // After the end of a table's row, these would be read as its options.
        '[' => "{[}",
        ']' => "{]}",
        '*' => "{*}",
        '\u{A0}' => "~",
        '₀' => "\\textsubscript{0}",
        '₁' => "\\textsubscript{1}",
        '₂' => "\\textsubscript{2}",
        '−' => "\\textminus{}",
        _ => return None,
    })
}

fn symbol(character: char) -> Option<&'static str> {
    Some(match character {
        '≈' => "approx",
        '≤' => "leq",
        '≥' => "geq",
        '≠' => "neq",
        '∞' => "infty",
        '√' => "surd",
        '→' => "rightarrow",
        '←' => "leftarrow",
        '↔' => "leftrightarrow",
        _ => return None,
    })
}

/// Whether every engine's usual font has it.
fn is_latin(character: char) -> bool {
    character <= 'ž' && !"ĦħĸĿŀŉŦŧ".contains(character) || "–—‘’‚“”„†‡•…‰€™ȘșȚț".contains(character)
}

/// Marks of direction and of line breaking, which fonts lack, and what is no character.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FE0F}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

/// A line may be broken before it.
fn is_ideograph(character: char) -> bool {
    ('\u{3040}'..'\u{A000}').contains(&character)
}

/// Neighbours in one alphabet are set together, since their shapes may depend on each other.
fn share_a_font(one: char, next: char) -> bool {
    let is_of_alphabet = |character: char| ('\u{370}'..'\u{1E00}').contains(&character);
    is_of_alphabet(one) && is_of_alphabet(next) && u32::from(one) >> 8 == u32::from(next) >> 8
}
