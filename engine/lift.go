package engine

// Lift is PowerOff as far as the world can tell, but the node of a station that is on goes on running, on a Rig.
// The caller must Halt that.
func (s *Station) Lift() *Rig {
	r := &Rig{board: s.board, now: s.uptime(), wakeAt: s.uptime(), sentAt: Never, Instant: true}
	s.node = Listener{}
	s.PowerOff()
	r.board.holder = rigHolder{r}
	return r
}
