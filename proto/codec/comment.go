package codec

import (
	_ "embed"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// commentTable has a line for each full name, with its comment. commentgen writes it.
//
//go:embed comments.txt
var commentTable string

var comments = sync.OnceValue(func() map[string]string {
	byName := make(map[string]string, strings.Count(commentTable, "\n"))
	for line := range strings.Lines(commentTable) {
		name, comment, _ := strings.Cut(strings.TrimSpace(line), " ")
		byName[name] = comment
	}
	return byName
})

// Comment returns the comment above a service, method, message, field, enum or value of the API,
// on one line, or "" if it has none.
func Comment(d protoreflect.Descriptor) string { return comments()[string(d.FullName())] }
