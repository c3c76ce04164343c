//! Why a command, a compile or a save gave no result at all.
//!
//! A [`Problem`] is a finding about the user's map, and a compile goes on past it. An [`Error`] ends the work.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use super::{Code, Problem};

#[derive(Clone, Debug)]
pub enum Error {
    /// The operating system would not read a file.
    Read {
        file: String,
        cause: Arc<io::Error>,
    },
    /// The operating system would not write a file.
    Write {
        file: String,
        cause: Arc<io::Error>,
    },
    /// The input has a problem that leaves nothing to go on with.
    Input(Box<Problem>),
    /// What was asked for cannot be done with these files.
    Refused {
        message: String,
        fix: Option<String>,
    },
    /// An output would replace a file that must be kept, unless the user insists.
    WouldReplace {
        file: String,
        reason: String,
    },
    /// There is no display, or no graphics driver.
    Graphics {
        message: String,
        fix: Option<String>,
    },
    /// A panic, with its message.
    Internal(String),
    Cancelled,
}

impl Error {
    pub fn read(file: &Path, cause: io::Error) -> Self {
        Self::Read { file: file.display().to_string(), cause: cause.into() }
    }

    pub fn write(file: &Path, cause: io::Error) -> Self {
        Self::Write { file: file.display().to_string(), cause: cause.into() }
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::Refused { message: message.into(), fix: None }
    }

    pub fn refused_with_fix(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Refused { message: message.into(), fix: Some(fix.into()) }
    }

    /// The window, the terminal and JSON show an error in the same form as a problem.
    pub fn to_problem(&self) -> Problem {
        let in_file = |file: &String, message: String| Problem {
            file: Some(file.clone()),
            ..Problem::error(Code::File, message)
        };
        match self {
            Self::Read { file, cause } => in_file(file, format!("The file cannot be read: {cause}")),
            Self::Write { file, cause } => in_file(file, format!("The file cannot be written: {cause}")),
            Self::Input(problem) => Problem::clone(problem),
            Self::Refused { message, fix } => {
                Problem { fix: fix.clone(), ..Problem::error(Code::File, message) }
            }
            Self::WouldReplace { file, reason } => {
                let fix = "Choose another name, or move that file away. On the command line, `--force` replaces it.";
                in_file(file, format!("The file is not replaced: {reason}")).fix(fix)
            }
            Self::Graphics { message, fix } => {
                Problem { fix: fix.clone(), ..Problem::error(Code::Graphics, message) }
            }
            Self::Internal(message) => {
                Problem::error(Code::File, format!("Portalscope has a fault: {message}"))
                    .fix("Please report it, with the file that brings it out.")
            }
            Self::Cancelled => Problem::error(Code::File, "The work was cancelled"),
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Input(problem.into())
    }
}

impl From<Box<Problem>> for Error {
    fn from(problem: Box<Problem>) -> Self {
        Self::Input(problem)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.to_problem().fmt(f)
    }
}

impl std::error::Error for Error {}
