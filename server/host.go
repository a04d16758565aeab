package server

func (s *Server) registerHost() {}
