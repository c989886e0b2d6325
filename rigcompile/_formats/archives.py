"""Reading the files of a zip in memory. Nothing is ever unpacked to the disk."""

import io
import posixpath
import re
import struct
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass

from rigcompile import _limits
from rigcompile._errors import RigError
from rigcompile._io.files import fold_name

_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")  # The second starts a zip that is empty.
_ENTRY_MAGIC = b"PK\x01\x02"
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
# Without that flag, a name is in the code page of whichever computer made the zip.
_ENCODINGS = ("utf-8", "cp932", "gb18030", "cp950", "cp949", "cp437")
# Two or more half-width katakana, in syllables: a letter, perhaps voiced, and then any small vowel,
# long mark and coda. Misread Chinese seldom keeps to that order.
_KATAKANA_WORD = re.compile("(?=[ｦ-ﾟ]{2})(?:(?:[ｶ-ﾄｳ]ﾞ|[ﾊ-ﾎ][ﾞﾟ]|[ｱ-ﾜ])[ｧ-ｮ]?ｰ?[ｯﾝ]?･?)+")
# The lead byte at which each character set's less common characters start.
_SECOND_LEVELS = {"gb2312": b"\xd8", "euc_jp": b"\xd0"}
# Only with these does zipfile unpack no more than it is asked for.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# RuntimeError is for a feature that zipfile lacks.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    ValueError,
    RuntimeError,
)
_DAMAGED = "this zip is damaged or cut short. Download it again."
UNPACK_IT = "Unpack the zip, and give the model inside."


def is_zip(data: bytes) -> bool:
    """Recognise a zip by its first bytes."""
    return data.startswith(_MAGICS)


@dataclass(frozen=True, eq=False)
class Member:
    """One file in a zip.

    Attributes:
        name: Its path in the likeliest encoding, with forward slashes.
        spellings: Its path in each of the encodings that are tried.
    """

    info: zipfile.ZipInfo
    name: str
    spellings: tuple[str, ...]


class Archive:
    """A zip in memory, with a limit on all that is unpacked from it.

    Shift-JIS and GBK often both decode a name, so a file is found by its name in any encoding. The
    guess between them decides only how names are shown.
    """

    def __init__(self, data: bytes) -> None:
        try:
            self._zip = _open_zip(data)
        except _ZIP_ERRORS:
            raise RigError(_DAMAGED) from None
        self._unpacked: dict[Member, bytes] = {}
        self._unpacked_bytes = 0

        infos = self._zip.infolist()
        encoding = _guess_encoding(infos)
        members = (_make_member(info, encoding) for info in infos)
        self.members = [member for member in members if _is_users_file(member.name)]

        self._by_name = {member.name: member for member in self.members}
        self._by_folded_name: dict[str, Member] = {}
        for member in self.members:
            for spelling in (member.name, *member.spellings):
                self._by_folded_name.setdefault(fold_name(spelling), member)

    def find(self, path: str) -> Member | None:
        """Find a file by its path from the top of the zip, in any letter case."""
        name = _tidy(path)
        return self._by_name.get(name) or self._by_folded_name.get(fold_name(name))

    def find_beside(self, member: Member, name: str) -> Member | None:
        """Find a file that another names. It may be anywhere in the zip, but not outside."""
        for spelling in (member.name, *member.spellings):
            folder = posixpath.dirname(spelling)
            if found := self.find(f"{folder}/{name}"):
                return found
        return None

    def read(self, member: Member) -> bytes:
        """Unpack a file. It counts once towards the limit, however often it is read."""
        if member not in self._unpacked:
            size = member.info.file_size
            total = self._unpacked_bytes + size
            _limits.check(total, _limits.UNPACKED_BYTES, "unpacked bytes", UNPACK_IT)
            # Asking for more makes zipfile reach the end, where it tests the checksum.
            self._unpacked[member] = self.read_start(member, size + 1)
            self._unpacked_bytes = total
        return self._unpacked[member]

    def read_start(self, member: Member, size: int) -> bytes:
        """Unpack at most this many bytes of a file."""
        if member.info.flag_bits & _ENCRYPTED_FLAG:
            raise RigError(f"it needs a password. {UNPACK_IT}")
        if member.info.compress_type not in _COMPRESSIONS:
            raise RigError(f"it is compressed with something other than Deflate. {UNPACK_IT}")
        try:
            with self._zip.open(member.info) as file:
                return file.read(size)
        except _ZIP_ERRORS:
            raise RigError(_DAMAGED) from None


def _open_zip(data: bytes) -> zipfile.ZipFile:
    # zipfile makes an object for each entry, whatever count the zip states.
    _limits.check(data.count(_ENTRY_MAGIC), _limits.ZIP_ENTRIES, "files in a zip", UNPACK_IT)
    return zipfile.ZipFile(io.BytesIO(data))


def _undeclared_name(info: zipfile.ZipInfo) -> bytes | None:
    """Recover the bytes of a name whose encoding the zip does not state."""
    if info.flag_bits & _UTF8_FLAG:
        return None
    # Not `filename`: on Windows it has lost each backslash byte, which is half of 表 or ソ.
    return info.orig_filename.encode("cp437")


def _guess_encoding(infos: list[zipfile.ZipInfo]) -> str:
    """Choose the encoding under which the names have the fewest rare characters."""
    names = b"\n".join(_undeclared_name(info) or b"" for info in infos)
    with suppress(UnicodeDecodeError):
        names.decode("utf-8")
        return "utf-8"

    # A detector made for prose is misled by lists of names. But Shift-JIS read as GBK falls outside
    # GB 2312, and GBK read as Shift-JIS is mostly half-width katakana, which ISO-2022-JP lacks.
    japanese = names.decode("cp932", "replace")
    chinese = names.decode("gb18030", "replace")
    # Those that all spell words are meant, unless the same bytes are everyday Chinese.
    besides_words = _KATAKANA_WORD.sub("", japanese)
    is_well_spelt = not _count_outside(besides_words, "iso2022_jp")
    is_japanese = is_well_spelt and _is_everyday(besides_words, "euc_jp")
    if is_japanese and not _is_everyday(chinese, "gb2312"):
        return "cp932"
    rare_in_japanese = _count_outside(japanese, "iso2022_jp")
    rare_in_chinese = _count_outside(chinese, "gb2312")
    return "cp932" if rare_in_japanese <= rare_in_chinese else "gb18030"


def _is_everyday(text: str, character_set: str) -> bool:
    """Tell whether a text keeps to the first level of a character set."""
    codes = (character.encode(character_set, "ignore") for character in set(text))
    return all(code and code < _SECOND_LEVELS[character_set] for code in codes)


def _count_outside(text: str, character_set: str) -> int:
    """Count the distinct characters of a text that an encoding lacks."""
    return sum(1 for character in set(text) if not character.encode(character_set, "ignore"))


def _make_member(info: zipfile.ZipInfo, encoding: str) -> Member:
    stored = _undeclared_name(info)
    if stored is None or stored.isascii():
        return Member(info, _tidy(info.orig_filename), ())
    spellings = [_tidy(stored.decode(each, "surrogateescape")) for each in _ENCODINGS]
    return Member(info, _tidy(stored.decode(encoding, "replace")), tuple(spellings))


def _tidy(path: str) -> str:
    """Spell a path with forward slashes and no dots. A folder keeps its last slash."""
    forward = path.replace("\\", "/")
    normal = posixpath.normpath(forward.lstrip("/"))
    return f"{normal}/" if forward.endswith("/") else normal


def _is_users_file(name: str) -> bool:
    """Tell a file from a folder, and from the record that macOS adds for each file."""
    is_macos_record = posixpath.basename(name).startswith("._")
    return not (name.endswith("/") or is_macos_record)
