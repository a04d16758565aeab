package fault

// Traits says which of every fault's fields a kind takes, for a form to offer no others.
type Traits struct {
	// Lasts says that it takes a duration.
	Lasts bool
	// EitherWay says that it has a choice of direction.
	EitherWay bool
}

// TraitsOf returns those of a kind that the message Fault has.
func TraitsOf(name string) Traits {
	kind := kinds[name]
	return Traits{Lasts: !kind.momentary, EitherWay: kind.directions == eitherWay}
}
