package server

func (s *Server) registerRecorder() {}
