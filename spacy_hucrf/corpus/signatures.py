"""The first bytes of files that are not plain text."""

PDF = rb"%PDF-"
RTF = rb"\{\\rtf"
ZIP = rb"PK\x03\x04"
GZIP = rb"\x1f\x8b"
OFFICE = (
    rb"\xd0\xcf\x11\xe0|PK\x03\x04.{26}(\[Content_Types\]|(_rels|docProps|xl|word|Index)/|mimetype)"
)
OTHER_ARCHIVE = rb".{257}ustar[\0 ][0 ]|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a"
IMAGE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP"
SOUND_OR_VIDEO = rb"ID3[\2-\4]|RIFF.{4}(WAVE|AVI )|\0\0\0.ftyp|OggS\0"
SQLITE = rb"SQLite format 3"
ARROW = rb"PAR1[\0-\x1f]|ARROW1\0|\xff{4}"
PICKLE = rb"\x80[\x02-\x05]"
