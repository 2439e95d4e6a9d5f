//! What a command has to say, and who is at fault if it fails.

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Sources;

/// All that there is to say about one study, and the texts that it quotes.
#[derive(Debug, Default)]
pub struct Messages {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl Messages {
    /// Takes one error or several.
    pub fn accept<T>(
        &mut self,
        result: Result<T, impl Into<Vec<Diagnostic>>>,
    ) -> Result<T, Failure> {
        result.map_err(|errors| {
            self.diagnostics.extend(errors.into());
            Failure::Input
        })
    }
}

/// Who is at fault. The [`Messages`] say why.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// The study or the data.
    Input,
    Usage,
}
