package library

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Build is one program in the library.
type Build struct {
	// Path is the library's own copy.
	Path   string
	Label  string
	SHA256 string
	Family *Family
	Report
}

// shortHash is how many digits of a hash are shown.
const shortHash = 12

func (b *Build) String() string {
	return fmt.Sprintf("the %s build %q (%s)", b.serving(), b.Label, b.SHA256[:shortHash])
}

// serving returns the build's role, or its protocol if it serves every role.
func (b *Build) serving() string {
	if b.Role == EveryRole {
		return b.Family.Protocol
	}
	return codec.Word(b.Role)
}

// Fits returns an error unless a node of that protocol and role can run the build.
func (b *Build) Fits(protocol string, role pb.Role) error {
	switch {
	case b.Family.Protocol != protocol:
		return apierr.Invalid.Errorf("firmware %q is for %s, and the fixture's protocol is %s; choose another of either",
			b.Label, b.Family.Protocol, protocol)
	case !serves(b.Role, role):
		return apierr.NotFound.Errorf("%s cannot run a %s; give a directory with a build for each role",
			b, codec.Word(role))
	}
	return nil
}

// Proto returns the build as the API shows it.
func (b *Build) Proto() *pb.Build {
	out := &pb.Build{Label: b.Label, Protocol: b.Family.Protocol, Role: b.Role, Sha256: b.SHA256, Version: b.Firmware}
	for _, c := range b.Checks {
		out.Checks = append(out.Checks, &pb.BuildCheck{
			Name: c.Name, Passed: c.Passed, Note: c.Note, Detail: c.Detail, Effect: c.Effect, Limit: c.Limit,
		})
	}
	return out
}

// buildFiles returns the file at an absolute path, or this machine's builds in the directory there.
func (l *Library) buildFiles(path string) ([]string, error) {
	isDir, err := isDirectory(path)
	if err != nil || !isDir {
		return []string{path}, err
	}
	var files, examples []string
	for _, family := range l.families {
		examples = append(examples, family.Files[0].Name)
		for _, file := range family.Files {
			if name := filepath.Join(path, file.Name); exists(name) {
				files = append(files, name)
			}
		}
	}
	if len(files) == 0 {
		return nil, apierr.NotFound.Errorf("%s has no builds for this machine; they have names such as %s",
			path, strings.Join(examples, " and "))
	}
	return files, nil
}

// buildFile returns the file at an absolute path, or the build for a node in the directory there.
func (l *Library) buildFile(path, protocol string, role pb.Role) (string, error) {
	isDir, err := isDirectory(path)
	if err != nil || !isDir {
		return path, err
	}
	var names []string
	for _, family := range l.families {
		for _, file := range family.Files {
			if family.Protocol == protocol && serves(file.Role, role) {
				names = append(names, file.Name)
			}
		}
	}
	i := slices.IndexFunc(names, func(name string) bool { return exists(filepath.Join(path, name)) })
	if i < 0 {
		return "", apierr.NotFound.Errorf("%s has no %s build; that would be a file named %s",
			path, codec.Word(role), strings.Join(names, " or "))
	}
	return filepath.Join(path, names[i]), nil
}

func isDirectory(path string) (bool, error) {
	if !filepath.IsAbs(path) {
		return false, apierr.Invalid.Errorf("the path %q is not absolute", path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return false, fileError(err)
	}
	return info.IsDir(), nil
}

// exists is also true of a file that cannot be looked at, so that reading it says why.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !os.IsNotExist(err)
}

func fileError(err error) error {
	if os.IsPermission(err) {
		return apierr.Denied.Errorf("cannot read firmware: %w", err)
	}
	return apierr.NotFound.Errorf("cannot read firmware: %w", err)
}
