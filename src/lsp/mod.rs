//! `studyc lsp`: a language server on standard input and output. It reads no row of data.

mod completion;
mod document;
mod places;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;

use document::CompiledDocument;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use places::{offset_of, path_of, range_of};
use serde_json::{Value, json};

use crate::base::source::Sources;
use crate::syntax;

/// The open documents' texts, by their addresses.
#[derive(Default)]
struct Server {
    texts: BTreeMap<String, String>,
    documents: BTreeMap<String, CompiledDocument>,
}

pub fn serve() -> Result<(), Box<dyn Error + Send + Sync>> {
    let (connection, threads) = Connection::stdio();
    let (id, _) = connection.initialize_start()?;
    let capabilities = json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "completionProvider": { "triggerCharacters": [".", ":"] },
        "hoverProvider": true,
        "definitionProvider": true,
        "documentFormattingProvider": true,
    });
    let about = json!({ "name": "studyc", "version": env!("CARGO_PKG_VERSION") });
    connection
        .initialize_finish(id, json!({ "capabilities": capabilities, "serverInfo": about }))?;
    let mut server = Server::default();
    for message in &connection.receiver {
        let replies = match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => break,
            Message::Request(request) => vec![server.answer(request).into()],
            Message::Notification(notice) => server.note(notice),
            Message::Response(_) => Vec::new(),
        };
        for reply in replies {
            connection.sender.send(reply)?;
        }
    }
    drop(connection);
    Ok(threads.join()?)
}

fn published(uri: &str, diagnostics: Vec<Value>) -> Message {
    let params = json!({ "uri": uri, "diagnostics": diagnostics });
    Notification::new("textDocument/publishDiagnostics".into(), params).into()
}

impl Server {
    fn note(&mut self, Notification { method, params }: Notification) -> Vec<Message> {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let mut replies = Vec::new();
        let changed = params["contentChanges"].as_array().and_then(|changes| changes.last());
        match (method.as_str(), changed.unwrap_or(&params["textDocument"])["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
                self.texts.insert(uri.to_owned(), text);
            }
            ("textDocument/didClose", _) => {
                replies.extend(self.texts.remove(uri).map(|_| published(uri, Vec::new())))
            }
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return replies,
        }
        // Any open study may use the one that changed.
        let unsaved: BTreeMap<PathBuf, String> =
            self.texts.iter().map(|(uri, text)| (path_of(uri), text.clone())).collect();
        self.documents.clear();
        for uri in self.texts.keys() {
            let document = CompiledDocument::new(path_of(uri), unsaved.clone());
            replies.push(published(uri, document.diagnostics()));
            self.documents.insert(uri.clone(), document);
        }
        replies
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let open = self.texts.get(uri).zip(self.documents.get(uri));
        let at = open.map_or(0, |(text, _)| offset_of(text, &params["position"]));
        let result = match method.as_str() {
            "textDocument/hover" => open.and_then(|(_, document)| document.hover(at)),
            "textDocument/definition" => open.and_then(|(_, document)| document.definition(at)),
            "textDocument/completion" => open.map(|(text, document)| {
                completion::items(&text[..at], document.opened.as_ref()).into()
            }),
            "textDocument/formatting" => open.and_then(|(text, _)| {
                let formatted = syntax::format(Sources::default().add("", ""), text).ok()?;
                let edit = (formatted != *text).then(
                    || json!({ "range": range_of(text, 0..text.len()), "newText": formatted }),
                );
                Some(Value::from_iter(edit))
            }),
            _ => {
                let message = format!("studyc does not answer {method}");
                return Response::new_err(id, ErrorCode::MethodNotFound as i32, message);
            }
        };
        Response::new_ok(id, result)
    }
}
