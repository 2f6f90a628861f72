package jsonl

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	fastjson "github.com/segmentio/encoding/json"
)

// Format is the version of the lines that this release writes. Every line
// carries its own, so a journal may begin under one release and go on under the next.
const Format = 2

// Line is one transaction.
type Line[E any] struct {
	Format int       `json:"format"`
	Seq    int       `json:"seq"`
	At     time.Time `json:"at"`
	Events []E       `json:"events"`
}

// ErrNewer marks a line that only a later release can understand.
var ErrNewer = errors.New("it was written by a newer foreman")

var errTorn = errors.New("it is incomplete")

// A line ends with the CRC-32 of all that comes before that ending.
const (
	sumOpen   = `,"sum":"`
	sumClose  = "\"}\n"
	sumLength = len(sumOpen) + 8 + len(sumClose)
)

func appendSum(to, body []byte) []byte {
	var crc [4]byte
	binary.BigEndian.PutUint32(crc[:], crc32.ChecksumIEEE(body))
	return append(hex.AppendEncode(append(to, sumOpen...), crc[:]), sumClose...)
}

func encode[E any](l *Line[E]) ([]byte, error) {
	l.Format = Format
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(l); err != nil {
		return nil, err
	}
	body := bytes.TrimSuffix(buf.Bytes(), []byte("}\n"))
	data := appendSum(body, body)
	// One line that cannot be read back would cost the whole journal.
	return data, decode(data, &Line[E]{})
}

// decode reuses the room of l.Events. Decoding is most of the cost of opening a
// run, and the standard library takes several times as long over it.
func decode[E any](raw []byte, l *Line[E]) error {
	clear(l.Events)
	*l = Line[E]{Events: l.Events[:0]}
	cut := max(len(raw)-sumLength, 0)
	var err error
	if bytes.Equal(raw[cut:], appendSum(make([]byte, 0, sumLength), raw[:cut])) {
		_, err = fastjson.Parse(raw, l, fastjson.DontMatchCaseInsensitiveStructFields)
	} else {
		err = errors.New("its checksum does not match")
	}
	if err == nil && l.Format <= Format {
		return nil
	}
	var head struct{ Format int }
	whole := json.Unmarshal(raw, &head) == nil
	switch {
	case head.Format > Format:
		return fmt.Errorf("%w (format %d; this one reads up to %d)", ErrNewer, head.Format, Format)
	case bytes.IndexByte(raw, 0) >= 0, // a power cut can leave blocks that were never written
		!whole && raw[0] == '{' && !bytes.HasPrefix(raw[cut:], []byte(sumOpen)):
		return errTorn
	}
	return err
}
