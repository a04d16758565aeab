package hardware

import (
	"io"

	"go.bug.st/serial"
)

func openSerial(path string, baud int) (io.ReadWriteCloser, error) {
	port, err := serial.Open(path, &serial.Mode{BaudRate: baud})
	if err != nil {
		return nil, explain(path, err)
	}
	return port, nil
}

func access(string) error { return nil }

func accessFix(string) string { return "close the program that has it" }
