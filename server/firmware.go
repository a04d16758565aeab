package server

func (s *Server) registerFirmware() {}
