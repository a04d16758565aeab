package nodes

// ClockLoser is a Driver that honours Boot.LoseClock.
type ClockLoser interface {
	LosesClock()
}
