//! `studyc lsp`, through the protocol.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::folder::{Folder, program};

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    text: String,
}

impl Editor {
    fn start(folder: &Folder) -> Editor {
        let mut server = Command::new(program())
            .arg("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("it starts");
        let output = BufReader::new(server.stdout.take().expect("it is piped"));
        let mut editor = Editor {
            server,
            output,
            uri: format!("file://{}/s.study", folder.path("my%20study").display()),
            text: String::new(),
        };
        assert_eq!(
            editor.ask("initialize", json!({ "capabilities": {} }))["capabilities"]["hoverProvider"],
            true
        );
        editor.tell("initialized", json!({}));
        editor
    }

    fn send(&mut self, message: Message) {
        message
            .write(self.server.stdin.as_mut().expect("it is piped"))
            .expect("the server listens");
    }

    fn receive(&mut self) -> Value {
        serde_json::to_value(
            Message::read(&mut self.output).expect("it is a message").expect("the server runs"),
        )
        .expect("it is JSON")
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params).into());
        self.receive()["result"].take()
    }

    /// Gives the diagnostics.
    fn edit(&mut self, text: &str) -> Value {
        match std::mem::replace(&mut self.text, text.to_owned()).is_empty() {
            true => self.tell("textDocument/didOpen", json!({ "textDocument": { "uri": self.uri, "text": text } })),
            false => self.tell("textDocument/didChange", json!({ "textDocument": { "uri": self.uri }, "contentChanges": [{ "text": text }] })),
        }
        self.receive()["params"]["diagnostics"].take()
    }

    /// Asks with the cursor just after some text.
    fn after(&mut self, words: &str, method: &str) -> Value {
        let before = &self.text[..self.text.rfind(words).expect("it is there") + words.len()];
        let position = json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().map(|line| line.encode_utf16().count()) });
        self.ask(
            &format!("textDocument/{method}"),
            json!({ "textDocument": { "uri": self.uri }, "position": position }),
        )
    }
}

const STUDY: &str = "study \"S\" { data: \"data.toml\" }\r\nuse \"lib.study\"\r\n\
    cohort c { index: 2015-01-01  require \"😀 Recent\": stroke within 30 days before index }\r\n\
    analysis m = logistic { cohort: c  outcome: age > 60  exposure: sex }\r\n";

#[test]
fn an_editor_gets_diagnostics_completion_hover_definitions_and_formatting() {
    let folder =
        Folder::with(&[("my study/lib.study", "## Ischaemic only.\ncodes stroke = icd10[I63]\n")]);
    folder.write("my study/data.toml", "[people]\nfile = 'p'\nid = 'id'\nbirth = 'b'\nsex = 's'\nnumbers = ['bmi']\n[[events]]\nfile = 'e'\nperson = 'id'\ndate = 'd'\nsystem = 'icd10'\ncode = 'c'");
    let mut editor = Editor::start(&folder);
    let misspelt = editor.edit(&STUDY.replace("stroke", "strok"));
    assert_eq!(
        misspelt[0]["range"],
        json!({ "start": { "line": 2, "character": 51 }, "end": { "line": 2, "character": 56 } })
    );
    assert_eq!(misspelt[0]["message"], "unknown name `strok`\nhelp: did you mean `stroke`?");
    assert_eq!(editor.edit(STUDY), json!([]));

    let hovers = ["strok", "with", "Rece", "logist", "expos"]
        .map(|words| editor.after(words, "hover")["contents"]["value"].take());
    insta::assert_snapshot!(format!("{:#}", json!(hovers)));
    let target = editor.after("strok", "definition");
    assert_eq!(target["uri"], editor.uri.replace("s.study", "lib.study"));
    assert_eq!(target["range"]["start"], json!({ "line": 1, "character": 6 }));
    let edits = editor.after("", "formatting");
    assert!(edits[0]["newText"].as_str().unwrap().contains("cohort c {\n  index: 2015-01-01\n"));

    for (typed, offered, withheld) in [
        ("analysis x = co", "cox", "stroke"),
        ("analysis x = cox {\n  cohort: c\n  ad", "adjust", "stroke"),
        ("analysis x = weight {\n  weights: ", "overlap", "bmi"),
        ("analysis x = cox { cohort: ", "c", "stroke"),
        ("define y = count(st", "stroke", "adjust"),
        ("cohort d {\n  require \"A\": b", "bmi", "adjust"),
        ("expect m.", "adjusted", "odds_ratio"),
        ("expect m.adjusted[\"x\"].", "odds_ratio", "adjusted"),
        ("def", "define", "bmi"),
    ] {
        editor.edit(&format!("{STUDY}{typed}"));
        let items = editor.after(typed, "completion");
        let has = |label: &str| items.as_array().unwrap().iter().any(|item| item["label"] == label);
        assert!(has(offered) && !has(withheld), "{typed}: {items}");
    }
    for end in (1..STUDY.len()).filter(|end| STUDY.is_char_boundary(*end)) {
        editor.edit(&STUDY[..end]);
        assert!(editor.after("", "completion").is_array());
        editor.after("", "hover");
    }
    folder.write("my study/data.toml", "[people]\nfiel = 'p'");
    assert!(
        editor.edit(STUDY)[0]["message"]
            .as_str()
            .unwrap()
            .contains("data.toml:2: unknown key `fiel`")
    );
    editor.ask("shutdown", Value::Null);
    editor.tell("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn each_form_of_a_files_address_finds_the_library_beside_it() {
    let folder = Folder::with(&[("my study/lib.study", "codes stroke = icd10[I63]\n")]);
    for start in ["file:", "file://", "file://localhost"] {
        let mut editor = Editor::start(&folder);
        editor.uri = editor.uri.replace("file://", start);
        editor.edit("study \"S\"\nuse \"lib.study\"\ndefine had = stroke");
        let target = editor.after("strok", "definition");
        assert!(target["uri"].as_str().unwrap().ends_with("my%20study/lib.study"), "{start}");
        editor.ask("shutdown", Value::Null);
        editor.tell("exit", Value::Null);
        assert!(editor.server.wait().unwrap().success());
    }
}
