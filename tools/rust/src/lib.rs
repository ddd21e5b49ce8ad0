//! Finds and repairs NVPTX shared-memory faults in an LLVM module.
//!
//! Wrap the back end's `LLVMModuleRef` in a [`Module`], and call [`Module::fix`] on it.

mod ffi;

use std::ffi::{c_char, c_void, CStr, CString};
use std::marker::PhantomData;
use std::{fmt, io, ptr};

/// Why a call could not run. Faults in the module are findings, not errors.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    BadOption(String),
    NullModule,
    OutOfMemory,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::BadOption(reason) => reason,
            Self::NullModule => "the module is null",
            Self::OutOfMemory => "out of memory",
        })
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::OutOfMemory => io::ErrorKind::OutOfMemory,
            _ => io::ErrorKind::InvalidInput,
        };
        Self::new(kind, error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Harmless, or repaired.
    Note,
    /// The code may be wrong.
    Warning,
    /// The code is wrong on the GPU, or will not assemble.
    Error,
}

/// What is not known is empty or 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub repaired: bool,
    pub symbol: String,
    pub demangled: String,
    pub message: String,
    /// Why it matters, and how it was repaired.
    pub note: String,
    /// What to do.
    pub help: String,
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// Without the severity, which a compiler's diagnostics add themselves.
impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line != 0 {
            write!(
                formatter,
                "{}:{}:{}: ",
                self.file,
                self.line,
                self.column.max(1)
            )?;
        }
        write!(formatter, "{} [{}]", self.message, self.rule)?;
        for (kind, text) in [("note", &self.note), ("help", &self.help)] {
            if !text.is_empty() {
                write!(formatter, "\n  {kind}: {text}")?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    pub findings: Vec<Finding>,
    pub changed: bool,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.severity == Severity::Error)
    }
}

/// An `LLVMModuleRef`, borrowed for `'a`.
pub struct Module<'a> {
    raw: *mut c_void,
    borrow: PhantomData<&'a mut ()>,
}

impl Module<'_> {
    /// # Safety
    ///
    /// `raw` must be a module that passes the verifier, of the LLVM that this crate was built for.
    /// While the result lives, nothing else may use the module or its context. With LLVM 7, a fix
    /// replaces the globals that it retypes, so earlier references to those end.
    pub unsafe fn from_raw<T>(raw: *mut T) -> Self {
        // GNU ld takes from an archive only what is missing when it gets there, and a back end's
        // LLVM comes before this crate. A generic function is compiled into its caller, so naming
        // the symbols here asks for them in time.
        std::hint::black_box(ffi::LLVM_SYMBOLS);
        Self {
            raw: raw.cast(),
            borrow: PhantomData,
        }
    }

    /// Reports, and changes nothing. `options` is as for `SMEMFIX_OPTIONS`, and may be empty.
    pub fn check(&self, options: &str) -> Result<Report, Error> {
        self.run(ffi::smemfix_module_check, options)
    }

    /// Repairs what it can, and reports that and the rest.
    pub fn fix(&mut self, options: &str) -> Result<Report, Error> {
        self.run(ffi::smemfix_module_fix, options)
    }

    fn run(&self, call: ffi::Run, options: &str) -> Result<Report, Error> {
        let options = Options::parse(options)?;
        let mut raw = ptr::null_mut();
        // SAFETY: `from_raw` vouches for the module, and the report is freed after its last use.
        unsafe {
            match call(self.raw, options.0, &mut raw) {
                ffi::OK => {}
                ffi::OUT_OF_MEMORY => return Err(Error::OutOfMemory),
                _ => return Err(Error::NullModule),
            }
            let findings = (0..)
                .map_while(|index| ffi::smemfix_report_finding(raw, index).as_ref())
                .map(|finding| copy_finding(finding))
                .collect();
            let changed = ffi::smemfix_report_changed(raw);
            ffi::smemfix_report_free(raw);
            Ok(Report { findings, changed })
        }
    }
}

struct Options(*mut c_void);

impl Options {
    fn parse(list: &str) -> Result<Self, Error> {
        let list = CString::new(list).map_err(|error| Error::BadOption(error.to_string()))?;
        // SAFETY: the library takes a null options object, and `list` is terminated.
        unsafe {
            let options = Self(ffi::smemfix_options_new());
            match ffi::smemfix_options_parse(options.0, list.as_ptr()) {
                ffi::OK => Ok(options),
                status if status == ffi::OUT_OF_MEMORY || options.0.is_null() => {
                    Err(Error::OutOfMemory)
                }
                _ => Err(Error::BadOption(copy_text(ffi::smemfix_options_error(
                    options.0,
                )))),
            }
        }
    }
}

impl Drop for Options {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { ffi::smemfix_options_free(self.0) }
    }
}

/// The library's strings are never null.
unsafe fn copy_text(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

unsafe fn copy_finding(finding: &ffi::Finding) -> Finding {
    Finding {
        rule: copy_text(finding.rule),
        severity: match finding.severity {
            0 => Severity::Note,
            1 => Severity::Warning,
            _ => Severity::Error,
        },
        repaired: finding.repaired,
        symbol: copy_text(finding.symbol),
        demangled: copy_text(finding.demangled),
        message: copy_text(finding.message),
        note: copy_text(finding.note),
        help: copy_text(finding.help),
        function: copy_text(finding.function),
        file: copy_text(finding.file),
        line: finding.line,
        column: finding.column,
    }
}
