package nodes

// Refuser is a Driver whose node refuses a console line in the words of its reply, and not by an error.
type Refuser interface {
	// Refused reports whether a reply says that the line was not carried out.
	Refused(reply string) bool
}
