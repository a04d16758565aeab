package wire

import (
	"bytes"
	"unicode/utf8"
)

// Reader takes fields from the front of some bytes. Past their end it gives zeros, and OK turns false.
type Reader struct {
	rest  []byte
	short bool
}

// NewReader starts at the first byte.
func NewReader(b []byte) *Reader { return &Reader{rest: b} }

// OK reports whether every field so far was there in full.
func (r *Reader) OK() bool { return !r.short }

// Len returns how many bytes are left.
func (r *Reader) Len() int { return len(r.rest) }

// Bytes takes n bytes.
func (r *Reader) Bytes(n int) []byte {
	if n > len(r.rest) {
		b := make([]byte, n)
		copy(b, r.rest)
		r.rest, r.short = nil, true
		return b
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Rest takes all that is left.
func (r *Reader) Rest() []byte { return r.Bytes(len(r.rest)) }

// U8 takes a byte.
func (r *Reader) U8() byte { return r.Bytes(1)[0] }

// U16 takes a 16-bit number.
func (r *Reader) U16() uint16 { return le.Uint16(r.Bytes(2)) }

// U32 takes a 32-bit number.
func (r *Reader) U32() uint32 { return le.Uint32(r.Bytes(4)) }

// Key takes a public key.
func (r *Reader) Key() PublicKey { return PublicKey(r.Bytes(len(PublicKey{}))) }

// Prefix takes the first bytes of a public key.
func (r *Reader) Prefix() Prefix { return Prefix(r.Bytes(len(Prefix{}))) }

// Position takes a latitude and a longitude.
func (r *Reader) Position() Position { return Position{int32(r.U32()), int32(r.U32())} }

// Text takes a field of n bytes that holds a string padded with zeros.
func (r *Reader) Text(n int) string { return CString(r.Bytes(n)) }

// CString returns the bytes before the first zero.
func CString(b []byte) string {
	text, _, _ := bytes.Cut(b, []byte{0})
	return string(text)
}

// AppendText appends a field of n bytes: as much of the text as leaves room for a zero, then zeros.
func AppendText(b []byte, text string, n int) []byte {
	text = text[:min(len(text), n-1)]
	return append(append(b, text...), make([]byte, n-len(text))...)
}

// CutText returns the longest start of the text that is valid UTF-8 and has at most limit bytes.
func CutText(text string, limit int) string {
	end := 0
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if r == utf8.RuneError && size == 1 || end+size > limit {
			break
		}
		end += size
	}
	return text[:end]
}
