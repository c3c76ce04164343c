//! Changes to files on disk.

mod atomic;

pub use atomic::write_file;
