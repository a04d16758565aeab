package server

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The console reads numbers as C does: as much as makes sense, and zero if nothing does.

const (
	spaces        = " \t\n\v\f\r"
	decimalDigits = "0123456789"
)

func leadingDigits(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, decimalDigits))]
}

// digits reads a number with no space or sign before it, and lets it wrap round.
func digits(text string) (n uint32) {
	for _, digit := range []byte(leadingDigits(text)) {
		n = 10*n + uint32(digit-'0')
	}
	return n
}

func atoi(text string) int32 {
	text = strings.TrimLeft(text, spaces)
	sign := ""
	if text != "" && (text[0] == '-' || text[0] == '+') {
		sign, text = text[:1], text[1:]
	}
	n, _ := strconv.ParseInt(sign+leadingDigits(text), 10, 64) // zero without digits, and the nearest if too large
	return int32(n)
}

func atof(text string) float64 {
	for text, _, _ = strings.Cut(strings.TrimLeft(text, spaces), "_"); text != ""; text = text[:len(text)-1] {
		if f, err := strconv.ParseFloat(text, 64); !errors.Is(err, strconv.ErrSyntax) {
			return f
		}
	}
	return 0
}

// parseHex reads up to most bytes, and takes any character that is no digit for zero.
func parseHex(text string, most int) ([]byte, bool) {
	if len(text)%2 != 0 || len(text) > 2*most {
		return nil, false
	}
	b := make([]byte, len(text)/2)
	for i := range len(text) {
		digit, _ := strconv.ParseUint(text[i:i+1], 16, 4)
		b[i/2] = b[i/2]<<4 | byte(digit)
	}
	return b, true
}

func itoa[T int | int8 | byte](n T) string { return strconv.Itoa(int(n)) }

// ftoa writes up to seven decimals of the first 24 bits of the fraction, without rounding: 0.3 reads 0.3 and 0.2 reads 0.1999999.
func ftoa(f float32) string {
	size := math.Abs(float64(f))
	if size != 0 && !(size >= 0x1p-23 && size < 0x1p31) {
		return "0"
	}
	whole, fraction := math.Modf(size)
	decimals := fmt.Sprintf("%07d", uint64(fraction*0x1p24)*1e7>>24)
	text := itoa(int(whole)) + "." + decimals[:max(1, len(strings.TrimRight(decimals, "0")))]
	if f < 0 {
		return "-" + text
	}
	return text
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// cut keeps the bytes that fit, even if that splits a character.
func cut(text string, most int) string { return text[:min(len(text), most)] }
