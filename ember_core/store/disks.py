"""Whether a disk can hold a write-ahead log. Its readers share memory, which two machines cannot."""

import re
import subprocess
import sys
from pathlib import Path

_LOCAL = {
    "apfs", "bcachefs", "btrfs", "ecryptfs", "exfat", "ext2", "ext3", "ext4", "f2fs", "ffs", "hfs", "jfs",
    "nilfs2", "ntfs3", "overlay", "ramfs", "reiserfs", "rootfs", "tmpfs", "ufs", "vfat", "xfs", "zfs",
}  # fmt: skip
_LINUX_MOUNTS = Path("/proc/mounts")
_FIXED_DRIVE, _RAM_DISK = 3, 6


def is_safe_for_wal(path: Path) -> bool:
    """True only for a file system that is known to be local."""
    if sys.platform == "win32":
        import ctypes

        return ctypes.windll.kernel32.GetDriveTypeW(path.resolve().anchor) in (_FIXED_DRIVE, _RAM_DISK)
    return file_system(path, _mount_table()) in _LOCAL


def file_system(path: Path, table: str) -> str:
    """The type of the mount that holds `path`, from Linux's table or the output of BSD's and macOS's `mount`."""
    kinds = {}
    for line in table.splitlines():
        if bsd := re.match(r".+? on (/.*?) (?:\(|type )(\w+)", line):
            kinds[Path(bsd[1])] = bsd[2]
        elif len(row := line.split()) > 2:
            kinds[Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]))] = row[2]
    return next((kinds[folder] for folder in path.resolve().parents if folder in kinds), "")


def _mount_table() -> str:
    try:
        if _LINUX_MOUNTS.exists():
            return _LINUX_MOUNTS.read_text(errors="replace")
        return subprocess.run(["/sbin/mount"], capture_output=True, text=True, timeout=2).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
