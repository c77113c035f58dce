package git

import (
	"encoding/binary"
	"encoding/hex"
	"time"
)

// encodeIndex writes version 2 of git's index, which every implementation reads. git itself
// could only record the dates of files that exist, and would have to read each of them.
func (s *Store) encodeIndex(files []tracked, base, laid time.Time) []byte {
	const version, longestName, alignment, usualEntry = 2, 0xfff, 8, 128
	number := binary.BigEndian.AppendUint32
	out := number(number(append(make([]byte, 0, usualEntry*len(files)), "DIRC"...), version), uint32(len(files)))
	for _, file := range files {
		start, date := len(out), base
		if file.laid {
			date = laid
		}
		second, size := uint32(date.Unix()), uint32(file.size)
		if date.IsZero() {
			second, size = 0, 0
		}
		// The times of change and of writing, the device, the inode, the mode, the owner and the size.
		for _, field := range [...]uint32{0, 0, second, 0, 0, 0, uint32(file.Mode), 0, 0, size} {
			out = number(out, field)
		}
		out, _ = hex.AppendDecode(out, []byte(file.ID)) // git or this package wrote it.
		out = append(binary.BigEndian.AppendUint16(out, uint16(min(len(file.Path), longestName))), file.Path...)
		out = append(out, make([]byte, alignment-(len(out)-start)%alignment)...)
	}
	sum := s.newHash()
	sum.Write(out)
	return sum.Sum(out)
}
