package session

func (s *Session) hasHardware() bool { return false }
