package realserver

import "os/exec"

// RestartWith starts the server again, with more variables in its environment.
func (s *Server) RestartWith(env ...string) {
	s.t.Helper()
	s.Kill()
	plain := s.command
	s.command = func() *exec.Cmd {
		command := plain()
		command.Env = append(command.Env, env...)
		return command
	}
	s.Start()
}
