package tak

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// MaxEvent is the longest event that a client may send, in bytes.
const MaxEvent = 64 << 10

const ping = "t-x-c-t"

// control reports whether a type of event is for the server alone.
func control(kind string) bool { return strings.HasPrefix(kind, "t-x-") }

// pong is the answer without which ATAK takes the connection for dead.
func pong(now time.Time) []byte {
	return fmt.Appendf(
		nil,
		`<event version="2.0" uid="takPong" type="t-x-c-t-r" how="h-g-i-g-o" time="%s" start="%[1]s" stale="%s">`+
			`<point lat="0" lon="0" hae="0" ce="9999999" le="9999999"/></event>`+"\n",
		now.UTC().Format(time.RFC3339),
		now.Add(20*time.Second).UTC().Format(time.RFC3339),
	)
}

// between is the bytes that may stand before an event: white space, and the byte order mark that .NET writes.
const between = " \t\r\n\uFEFF"

// stream cuts a client's bytes into XML documents.
type stream struct {
	rest   []byte
	broken bool
}

// feed calls each with every event that data completes, and its type. After an error it takes nothing more.
func (s *stream) feed(data []byte, each func(kind string, xml []byte)) (err error) {
	if s.broken {
		return nil
	}
	defer func() { s.broken = err != nil }()
	s.rest = append(s.rest, data...)
	for {
		for len(s.rest) > 0 && strings.IndexByte(between, s.rest[0]) >= 0 {
			s.rest = s.rest[1:]
		}
		if len(s.rest) > 0 && s.rest[0] != '<' {
			return errors.New("it does not send XML; set it to plain TCP, without TLS or TAK's protobuf")
		}
		kind, size, err := firstDocument(s.rest[:min(len(s.rest), MaxEvent)])
		switch {
		case err != nil:
			return err
		case size == 0 && len(s.rest) >= MaxEvent:
			return fmt.Errorf("its event is longer than %d KiB", MaxEvent>>10)
		case size == 0:
			return nil
		}
		each(kind, slices.Clone(s.rest[:size]))
		s.rest = s.rest[size:]
	}
}

// firstDocument returns the type and the size of the document that data starts with, or size 0 if that is not whole.
func firstDocument(data []byte) (kind string, size int, err error) {
	var root struct {
		Type string `xml:"type,attr"`
	}
	input := bytes.NewReader(data)
	decoder := xml.NewDecoder(input)
	switch err := decoder.Decode(&root); {
	case err == nil:
		return root.Type, int(decoder.InputOffset()), nil
	case errors.Is(err, io.EOF) || input.Len() == 0:
		// What was cut short cannot be told from what is wrong, until more has come.
		return "", 0, nil
	default:
		return "", 0, fmt.Errorf("its XML cannot be read: %w", err)
	}
}
