package text

import "strings"

// Valid replaces the bytes that are not UTF-8, which protobuf's strings and Prometheus's labels refuse.
func Valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
