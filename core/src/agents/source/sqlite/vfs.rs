//! A virtual file system for SQLite that can do nothing but read the pages of one database.
//!
//! SQLite is told that the file is immutable and has no write-ahead log, so it asks for no lock
//! and looks for no other file. A connection lives within one call of [`serve`], on one thread,
//! so the callbacks find their files in a thread-local variable and follow no pointer to them.

#![expect(unsafe_code, reason = "SQLite takes a file system as a table of C functions")]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Once;

use foldhash::HashSet;
use rusqlite::OpenFlags;
use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};

use super::Tables;
use super::wal::WalIndex;

const NAME: &CStr = c"repobs-read-only";
/// The offsets of the two bytes in a database's first page that say whether it has a write-ahead
/// log.
const FORMAT_BYTES: [u64; 2] = [18, 19];

thread_local! {
    static PAGES: RefCell<Option<Pages>> = const { RefCell::new(None) };
}

/// The files that the present connection reads.
struct Pages {
    main: File,
    log: Option<File>,
    wal: WalIndex,
    /// The numbers of the pages that were taken from the main file.
    from_main: HashSet<u32>,
}

impl Pages {
    /// Fills the buffer from `offset`. SQLite never reads across the end of a page.
    fn read(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let (mut file, mut at) = (&self.main, offset);
        if let Some((log, page_bytes)) = self.log.as_ref().zip(self.wal.page_bytes()) {
            let page = u32::try_from(offset / page_bytes + 1).map_err(io::Error::other)?;
            match self.wal.offset_of(page) {
                Some(start) => (file, at) = (log, start + offset % page_bytes),
                None => _ = self.from_main.insert(page),
            }
        }
        file.seek(SeekFrom::Start(at))?;
        file.read_exact(buffer)?;
        for place in FORMAT_BYTES.into_iter().filter_map(|place| place.checked_sub(offset)) {
            if let Some(byte) = buffer.get_mut(place as usize) {
                *byte = 1;
            }
        }
        Ok(())
    }

    fn length(&self) -> io::Result<u64> {
        self.wal.database_bytes().map_or_else(|| Ok(self.main.metadata()?.len()), Ok)
    }
}

/// Runs a query on these files. Also returns the pages that it took from the main file.
pub(super) fn serve<T>(
    main: File,
    log: Option<File>,
    wal: &mut WalIndex,
    query: impl FnOnce(&Tables) -> rusqlite::Result<T>,
) -> (rusqlite::Result<T>, HashSet<u32>) {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(register);
    PAGES.set(Some(Pages { main, log, wal: std::mem::take(wal), from_main: HashSet::default() }));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let answer = Tables::open_with_flags_and_vfs("pages", flags, NAME).and_then(|tables| {
        tables.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF")?;
        // A read passes over most pages once, so 512 KiB of cache is enough.
        tables.execute_batch("PRAGMA cache_size = -512")?;
        query(&tables)
    });
    let pages = PAGES.take().expect("only this function takes the pages");
    *wal = pages.wal;
    (answer, pages.from_main)
}

/// Registers the read-only file system with SQLite. It is a copy of the default one in which the
/// functions that touch files are replaced.
fn register() {
    // SAFETY: the default file system is a valid static, and the copy is never freed.
    unsafe {
        let vfs = sqlite3_vfs {
            szOsFile: size_of::<sqlite3_file>() as c_int,
            zName: NAME.as_ptr(),
            xOpen: Some(open),
            xDelete: Some(delete),
            xAccess: Some(access),
            xFullPathname: Some(full_path),
            ..*ffi::sqlite3_vfs_find(std::ptr::null())
        };
        ffi::sqlite3_vfs_register(Box::leak(Box::new(vfs)), 0);
    }
}

static METHODS: sqlite3_io_methods = sqlite3_io_methods {
    iVersion: 1,
    xClose: Some(answer::<{ ffi::SQLITE_OK }>),
    xRead: Some(read),
    xWrite: Some(write),
    xTruncate: Some(truncate),
    xSync: Some(ignore),
    xFileSize: Some(file_size),
    xLock: Some(ignore),
    xUnlock: Some(ignore),
    xCheckReservedLock: Some(is_reserved),
    xFileControl: Some(control),
    xSectorSize: Some(answer::<512>),
    xDeviceCharacteristics: Some(answer::<{ ffi::SQLITE_IOCAP_IMMUTABLE }>),
    xShmMap: None,
    xShmLock: None,
    xShmBarrier: None,
    xShmUnmap: None,
    xFetch: None,
    xUnfetch: None,
};

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    _: ffi::sqlite3_filename,
    file: *mut sqlite3_file,
    flags: c_int,
    granted: *mut c_int,
) -> c_int {
    let is_main = flags & ffi::SQLITE_OPEN_MAIN_DB != 0;
    // SAFETY: SQLite passes room for one `sqlite3_file`, and a pointer that is valid or null.
    unsafe {
        (*file).pMethods = if is_main { &METHODS } else { std::ptr::null() };
        if let Some(granted) = granted.as_mut() {
            *granted = ffi::SQLITE_OPEN_READONLY;
        }
    }
    if is_main { ffi::SQLITE_OK } else { ffi::SQLITE_CANTOPEN }
}

unsafe extern "C" fn access(
    _: *mut sqlite3_vfs,
    _: *const c_char,
    _: c_int,
    exists: *mut c_int,
) -> c_int {
    // SAFETY: SQLite passes a valid pointer for the answer.
    unsafe { *exists = 0 };
    ffi::SQLITE_OK
}

unsafe extern "C" fn full_path(
    _: *mut sqlite3_vfs,
    _: *const c_char,
    room: c_int,
    path: *mut c_char,
) -> c_int {
    let name = NAME.to_bytes_with_nul();
    if (room as usize) < name.len() {
        return ffi::SQLITE_CANTOPEN;
    }
    // SAFETY: `path` has room for the name, as was just checked.
    unsafe { path.copy_from_nonoverlapping(NAME.as_ptr(), name.len()) };
    ffi::SQLITE_OK
}

unsafe extern "C" fn read(
    _: *mut sqlite3_file,
    buffer: *mut c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    // SAFETY: SQLite passes a buffer of this length, which is initialised before it is borrowed.
    let buffer = unsafe {
        buffer.cast::<u8>().write_bytes(0, length as usize);
        std::slice::from_raw_parts_mut(buffer.cast(), length as usize)
    };
    match PAGES.with_borrow_mut(|pages| Some(pages.as_mut()?.read(buffer, offset as u64))) {
        Some(Ok(())) => ffi::SQLITE_OK,
        Some(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
            ffi::SQLITE_IOERR_SHORT_READ
        }
        _ => ffi::SQLITE_IOERR_READ,
    }
}

unsafe extern "C" fn file_size(_: *mut sqlite3_file, size: *mut i64) -> c_int {
    let Some(length) = PAGES.with_borrow(|pages| pages.as_ref()?.length().ok()) else {
        return ffi::SQLITE_IOERR_FSTAT;
    };
    // SAFETY: SQLite passes a valid pointer for the answer.
    unsafe { *size = length.cast_signed() };
    ffi::SQLITE_OK
}

unsafe extern "C" fn is_reserved(_: *mut sqlite3_file, is_reserved: *mut c_int) -> c_int {
    // SAFETY: SQLite passes a valid pointer for the answer.
    unsafe { *is_reserved = 0 };
    ffi::SQLITE_OK
}

extern "C" fn answer<const VALUE: c_int>(_: *mut sqlite3_file) -> c_int {
    VALUE
}

extern "C" fn ignore(_: *mut sqlite3_file, _: c_int) -> c_int {
    ffi::SQLITE_OK
}

extern "C" fn control(_: *mut sqlite3_file, _: c_int, _: *mut c_void) -> c_int {
    ffi::SQLITE_NOTFOUND
}

extern "C" fn write(_: *mut sqlite3_file, _: *const c_void, _: c_int, _: i64) -> c_int {
    ffi::SQLITE_READONLY
}

extern "C" fn truncate(_: *mut sqlite3_file, _: i64) -> c_int {
    ffi::SQLITE_READONLY
}

extern "C" fn delete(_: *mut sqlite3_vfs, _: *const c_char, _: c_int) -> c_int {
    ffi::SQLITE_READONLY
}
