package server

func (s *Server) registerLoad() {}
