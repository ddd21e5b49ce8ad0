//! The part of `smemfix.h` that the crate uses.

use std::ffi::{c_char, c_int, c_uint, c_void};

include!(concat!(env!("OUT_DIR"), "/llvm_symbols.rs"));

pub const OK: c_int = 0;
pub const OUT_OF_MEMORY: c_int = 3;

/// The start of `smemfix_finding`.
#[repr(C)]
pub struct Finding {
    pub rule: *const c_char,
    pub severity: c_int,
    pub repaired: bool,
    pub symbol: *const c_char,
    pub demangled: *const c_char,
    pub message: *const c_char,
    pub function: *const c_char,
    pub file: *const c_char,
    pub line: c_uint,
    pub column: c_uint,
    pub value: *const c_void,
    pub kernel: *const c_char,
    pub arch: *const c_char,
    pub related_count: usize,
    pub related: *const c_void,
    pub witness: *const c_void,
    pub space: *const c_char,
    pub label: *const c_char,
    pub launch: *const c_char,
    pub help: *const c_char,
    pub note: *const c_char,
}

pub type Run = unsafe extern "C" fn(*mut c_void, *const c_void, *mut *mut c_void) -> c_int;

extern "C" {
    pub fn smemfix_options_new() -> *mut c_void;
    pub fn smemfix_options_free(options: *mut c_void);
    pub fn smemfix_options_parse(options: *mut c_void, list: *const c_char) -> c_int;
    pub fn smemfix_options_error(options: *const c_void) -> *const c_char;
    pub fn smemfix_module_check(
        module: *mut c_void,
        options: *const c_void,
        report: *mut *mut c_void,
    ) -> c_int;
    pub fn smemfix_module_fix(
        module: *mut c_void,
        options: *const c_void,
        report: *mut *mut c_void,
    ) -> c_int;
    pub fn smemfix_report_finding(report: *const c_void, index: usize) -> *const Finding;
    pub fn smemfix_report_changed(report: *const c_void) -> bool;
    pub fn smemfix_report_free(report: *mut c_void);
}
