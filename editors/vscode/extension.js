const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = context => {
  const server = { command: workspace.getConfiguration("studyc").get("path"), args: ["lsp"] };
  const client = new LanguageClient("studyc", server, { documentSelector: [{ language: "study" }] });
  context.subscriptions.push(client);
  return client.start();
};
