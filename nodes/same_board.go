package nodes

import "strings"

var separators = strings.NewReplacer("_", "", " ", "")

// SameBoard reports whether two names are one board's. People write RAK4631 for RAK_4631.
func SameBoard(a, b string) bool {
	return strings.EqualFold(separators.Replace(a), separators.Replace(b))
}
