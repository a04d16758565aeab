package preload

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
)

// machines are the processors that the library is built for.
var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// Check returns why the library cannot be loaded into a program, as the rest of a sentence about it, or nil.
func Check(program string) error { return check(program, runtime.GOOS, runtime.GOARCH) }

func check(program, system, processor string) error {
	machine, known := machines[processor]
	if system != "linux" || !known {
		return fmt.Errorf("runs only on Linux on amd64 or arm64, and this is %s on %s; "+
			"use built-in nodes, or a container", system, processor)
	}
	file, err := elf.Open(program)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot be read: %w", unreadable.Err)
	}
	if err != nil {
		return errors.New("is not a Linux program; give the program itself, and not a script or a package")
	}
	defer file.Close()
	loader := loaderOf(file)
	switch {
	case file.Machine != machine || file.Class != elf.ELFCLASS64:
		return fmt.Errorf("is built for %s, and this machine is %s; give a build for this one",
			processorOf(file.Machine), processor)
	case loader == "":
		return errors.New("is linked statically, so it cannot be put on the simulated clock; give a dynamic build")
	case !strings.HasPrefix(path.Base(loader), "ld-linux"):
		return fmt.Errorf("is loaded by %s and not by glibc, so it cannot be put on the simulated clock; "+
			"give a build for glibc, such as Debian's", path.Base(loader))
	case privileged(program):
		return errors.New("gains privileges when it starts, so it cannot be put on the simulated clock; " +
			"give a copy of it")
	}
	return nil
}

func loaderOf(file *elf.File) string {
	i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if i < 0 {
		return ""
	}
	name, _ := io.ReadAll(io.LimitReader(file.Progs[i].Open(), dataSize))
	return strings.TrimRight(string(name), "\x00")
}

func processorOf(m elf.Machine) string {
	for name, machine := range machines {
		if machine == m {
			return name
		}
	}
	return strings.ToLower(strings.TrimPrefix(m.String(), "EM_"))
}

// privileged reports whether the loader would ignore LD_PRELOAD, and so run the program on the real machine.
func privileged(program string) bool {
	info, err := os.Stat(program)
	return err == nil && info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 || hasCapabilities(program)
}
