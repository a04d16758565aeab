package preload

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// program returns the least of an ELF file that names a machine and a loader.
func program(machine elf.Machine, loader string) []byte {
	header := elf.Header64{Type: uint16(elf.ET_DYN), Machine: uint16(machine), Version: 1, Phoff: 64, Phentsize: 56}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	if loader != "" {
		header.Phnum = 1
	}
	data, _ := binary.Append(nil, binary.LittleEndian, header)
	data, _ = binary.Append(data, binary.LittleEndian,
		elf.Prog64{Type: uint32(elf.PT_INTERP), Off: 64 + 56, Filesz: uint64(len(loader) + 1)})
	return append(data, loader+"\x00"...)
}

func TestSaysWhyAProgramCannotBeRun(t *testing.T) {
	good := program(elf.EM_X86_64, "/lib64/ld-linux-x86-64.so.2")
	for _, c := range []struct {
		data   []byte
		system string
		mode   os.FileMode
		want   string
	}{
		{good, "linux", 0, ""},
		{good, "darwin", 0, "runs only on Linux"},
		{good, "linux", os.ModeSetuid, "gains privileges"},
		{[]byte("#!/bin/sh\nexec meshtasticd\n"), "linux", 0, "is not a Linux program"},
		{nil, "linux", 0, "is not a Linux program"},
		{program(elf.EM_X86_64, ""), "linux", 0, "is linked statically"},
		{program(elf.EM_X86_64, "/lib/ld-musl-x86_64.so.1"), "linux", 0, "not by glibc"},
		{program(elf.EM_AARCH64, "/lib/ld-linux-aarch64.so.1"), "linux", 0, "is built for arm64, and this"},
	} {
		if c.mode != 0 && runtime.GOOS != "linux" {
			continue
		}
		path := filepath.Join(t.TempDir(), "meshtasticd")
		if err := os.WriteFile(path, c.data, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chmod(path, 0o600|c.mode); err != nil {
			t.Fatal(err)
		}
		err := check(path, c.system, "amd64")
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTheLibrariesAreAlikeAndNeedNoLaterGlibcThan2_31(t *testing.T) {
	var symbols [][]string
	for processor, machine := range machines {
		file, err := elf.Open("lib/" + processor + ".so")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		all, err := file.DynamicSymbols()
		if err != nil || file.Machine != machine {
			t.Fatalf("%s is for %v: %v", processor, file.Machine, err)
		}
		var exported []string
		for _, symbol := range all {
			minor, _, _ := strings.Cut(strings.TrimPrefix(symbol.Version, "GLIBC_2."), ".")
			if len(minor) > 1 && minor > "31" {
				t.Errorf("%s needs %s of %s", processor, symbol.Name, symbol.Version)
			}
			if symbol.Section != elf.SHN_UNDEF {
				exported = append(exported, symbol.Name)
			}
		}
		symbols = append(symbols, slices.Sorted(slices.Values(exported)))
	}
	if !slices.Equal(symbols[0], symbols[1]) {
		t.Errorf("the libraries differ: %q", symbols)
	}
}
