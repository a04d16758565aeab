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
	out := &pb.Build{
		Label: b.Label, Protocol: b.Family.Protocol, Role: b.Role, Sha256: b.SHA256, Version: b.Firmware, Board: b.Board,
	}
	for _, c := range b.Checks {
		out.Checks = append(out.Checks, &pb.BuildCheck{
			Name: c.Name, Passed: c.Passed, Note: c.Note, Detail: c.Detail, Effect: c.Effect, Limit: c.Limit,
		})
	}
	return out
}

// filesIn returns a family's builds in a directory.
func (f *Family) filesIn(dir string) ([]File, error) {
	if f.Images != nil {
		return f.Images.In(dir)
	}
	missing := func(file File) bool { return !exists(filepath.Join(dir, file.Name)) }
	return slices.DeleteFunc(slices.Clone(f.Files), missing), nil
}

// builtFile is a build in a directory.
type builtFile struct {
	path   string
	role   pb.Role
	family *Family
}

// buildsIn returns the builds in a directory. Its images count only if it has no other builds.
func (l *Library) buildsIn(dir string) (found []builtFile, _ error) {
	for _, family := range l.families {
		if family.Images != nil && len(found) > 0 {
			continue
		}
		files, err := family.filesIn(dir)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			found = append(found, builtFile{filepath.Join(dir, file.Name), file.Role, family})
		}
	}
	return found, nil
}

// buildFiles returns the file at an absolute path, or this machine's builds in the directory there.
func (l *Library) buildFiles(path string) ([]string, error) {
	isDir, err := isDirectory(path)
	if err != nil || !isDir {
		return []string{path}, err
	}
	found, err := l.buildsIn(path)
	var files, examples []string
	for _, file := range found {
		files = append(files, file.path)
	}
	if err != nil || len(files) > 0 {
		return files, err
	}
	for _, family := range l.families {
		if family.Images == nil {
			examples = append(examples, family.Files[0].Name)
		}
	}
	return nil, apierr.NotFound.Errorf(
		"%s has no builds for this machine; they have names such as %s, or end in .uf2", path, strings.Join(examples, " and "))
}

// buildFile returns the file at an absolute path, or the build for a node in the directory there.
func (l *Library) buildFile(path, protocol string, role pb.Role) (string, error) {
	isDir, err := isDirectory(path)
	if err != nil || !isDir {
		return path, err
	}
	found, err := l.buildsIn(path)
	if err != nil {
		return "", err
	}
	for _, file := range found {
		if file.family.Protocol == protocol && serves(file.role, role) {
			return file.path, nil
		}
	}
	if len(found) > 0 && found[0].family.Images != nil {
		return "", apierr.NotFound.Errorf("%s has no image for a %s %s", path, protocol, codec.Word(role))
	}
	var names []string
	for _, family := range l.families {
		for _, file := range family.Files {
			if family.Protocol == protocol && serves(file.Role, role) {
				names = append(names, file.Name)
			}
		}
	}
	return "", apierr.NotFound.Errorf("%s has no %s build; that would be a file named %s",
		path, codec.Word(role), strings.Join(names, " or "))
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
