package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Progress is how far the download of one file has come.
type Progress struct {
	Asset       string
	Done, Total int
	// Build or Failure is set in the last report for the file.
	Build   *Build
	Failure error
}

// Has reports whether a name, as Resolve takes it, stands for any listed build. For Newest, only those
// count that Pull could have listed.
func (l *Library) Has(name string) bool {
	entries, _ := l.find(name)
	return slices.ContainsFunc(entries, func(e entry) bool { return name != Newest || l.family(e.Family).Published })
}

// ImageName returns the name of a board's images of a version, which may be Newest.
func (l *Library) ImageName(board, version string) (string, error) {
	_, board, err := l.board(board)
	if err != nil || version == Newest {
		return board, err
	}
	return board + "-" + version, nil
}

// Pull downloads and lists the published builds of a version or a tag, or the images of an ImageName. With Newest
// it takes each role's highest version, or its build from `main` if the role has no versions. It runs nothing
// whose hash is not the published one, and downloads nothing that the library holds.
//
// A role that cannot be had does not cost the others: they are listed, and then Pull fails. But where the
// build was only one from `main` for want of a version, the failure is reported and is no error.
func (l *Library) Pull(ctx context.Context, from Source, name string, report func(Progress)) error {
	want := wanted{files: l.publishedFiles(), version: name}
	board, version := splitImageName(name)
	if family, board, err := l.board(board); err == nil {
		want, from = wanted{family.Images.Published(board), version, board}, from.ofImages(family.Images)
	}
	releases, err := from.releases(ctx)
	if err != nil {
		return err
	}
	offers, err := want.choose(releases)
	if err != nil {
		return err
	}
	var builds []*Build
	var failed error
	lacksVersion := false
	for _, o := range offers {
		last := l.pullOne(ctx, from, o, report)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		report(last)
		if last.Failure == nil {
			builds = append(builds, last.Build)
			continue
		}
		if failed == nil {
			failed = last.Failure
		} else {
			failed = fmt.Errorf("%w; %w", failed, last.Failure)
		}
		lacksVersion = lacksVersion || want.version != Newest || o.stable
	}
	if len(builds) == 0 {
		return failed
	}
	if err := l.list(ctx, builds...); err != nil || !lacksVersion {
		return err
	}
	return fmt.Errorf("%w; the other roles are in the library", failed)
}

// pullOne reports the progress of one download, and returns how it ended.
func (l *Library) pullOne(ctx context.Context, from Source, o offer, report func(Progress)) Progress {
	progress := Progress{Asset: o.tag + "/" + o.Name, Total: int(o.Size)}
	build, err := l.fetch(ctx, from, o, func(done int) {
		progress.Done = done
		report(progress)
	})
	if err != nil {
		progress.Failure = fmt.Errorf("cannot pull the %s of %s: %w", codec.Word(o.role), o.label, err)
		return progress
	}
	progress.Done, progress.Build = progress.Total, build
	return progress
}

func (l *Library) fetch(ctx context.Context, from Source, o offer, progress func(int)) (*Build, error) {
	sha, isSHA := strings.CutPrefix(strings.ToLower(o.Digest), "sha256:")
	switch {
	case !isSHA || !wholeHash.MatchString(sha):
		return nil, apierr.State.Errorf(
			"its release gives no sha256 to check it by; if you trust it, download it yourself and use `meshctl firmware import`",
		)
	case o.Size > MaxBuildSize:
		return nil, apierr.Limit.Errorf("it is over %d MiB, the most that a build may be", MaxBuildSize>>20)
	}
	build, err := l.load(ctx, entry{Label: o.label, Role: o.role, SHA256: sha})
	if !errors.Is(err, apierr.NotFound) {
		return build, err
	}
	program, _, err := from.get(ctx, o.URL, "application/octet-stream", MaxBuildSize, progress)
	if err != nil {
		return nil, err
	}
	if got := hashOf(program); got != sha {
		return nil, apierr.Unavailable.Errorf(
			"its sha256 is %s, and its release says %s; it may just have been replaced, so try again",
			got[:shortHash],
			sha[:shortHash],
		)
	}
	return l.store(ctx, o.Name, program, o.label)
}

// offer is a published build for this machine.
type offer struct {
	asset
	role       pb.Role
	tag, label string
	stable     bool
}

var (
	// roleTag matches tags such as room-server-v1.17.1, whose label is the version.
	roleTag       = regexp.MustCompile(`^[a-z-]+?-(v\d.*)$`)
	stableVersion = regexp.MustCompile(`^v\d+(\.\d+)+$`)
)

// wanted is what to pull.
type wanted struct {
	files   []File
	version string
	board   string // for images
}

// choose returns one offer for each role that has the version.
func (w wanted) choose(releases []release) ([]offer, error) {
	var chosen []offer
	var labels []string
	version := w.version
	for _, file := range w.files {
		offers := offersOf(releases, file)
		i := slices.IndexFunc(offers, func(o offer) bool {
			return version == Newest && o.stable || o.tag == version || sameVersion(o.label, version)
		})
		if i < 0 && version == Newest {
			i = slices.IndexFunc(offers, func(o offer) bool { return o.tag == "main" })
		}
		if i >= 0 {
			best := offers[i]
			best.label = strings.TrimPrefix(w.board+"-"+best.label, "-")
			chosen = append(chosen, best)
		}
		for _, o := range offers {
			labels = append(labels, o.label)
		}
	}
	switch {
	case len(chosen) > 0:
		return chosen, nil
	case len(labels) == 0 && w.board != "":
		return nil, apierr.NotFound.Errorf("no images are published for %s; use `meshctl firmware import`", w.board)
	case len(labels) == 0:
		return nil, apierr.NotFound.Errorf(
			"no builds are published for %s/%s%s; make your own and use `meshctl firmware import`",
			runtime.GOOS, runtime.GOARCH, otherPlatforms(releases))
	}
	slices.SortFunc(labels, func(a, b string) int { return cmp.Or(CompareVersions(b, a), strings.Compare(a, b)) })
	labels = slices.Compact(labels)
	return nil, apierr.NotFound.Errorf("no build %q is published for %s; the newest are %s",
		version, cmp.Or(w.board, runtime.GOOS+"/"+runtime.GOARCH), strings.Join(labels[:min(len(labels), 6)], ", "))
}

func (l *Library) publishedFiles() (files []File) {
	for _, family := range l.families {
		if family.Published {
			files = append(files, family.Files...)
		}
	}
	return files
}

// buildName matches a file that is named for a project, an application and a platform.
var buildName = regexp.MustCompile(`^\w+-\w+-([a-z]+)-([a-z0-9]+)(\.exe)?$`)

// otherPlatforms says which platforms have builds, as the end of a sentence.
func otherPlatforms(releases []release) string {
	platforms := map[string]bool{}
	for _, r := range releases {
		for _, a := range r.Assets {
			if parts := buildName.FindStringSubmatch(a.Name); parts != nil && !r.Draft {
				platforms[parts[1]+"/"+parts[2]] = true
			}
		}
	}
	if len(platforms) == 0 {
		return ""
	}
	return ", only for " + strings.Join(slices.Sorted(maps.Keys(platforms)), ", ")
}

// offersOf returns the releases' files with a name, highest version first.
func offersOf(releases []release, file File) (offers []offer) {
	for _, r := range releases {
		label := roleTag.ReplaceAllString(r.Tag, "$1")
		i := slices.IndexFunc(r.Assets, func(a asset) bool {
			named, _ := path.Match(file.Name, a.Name)
			return named && cmp.Or(a.State, "uploaded") == "uploaded"
		})
		if i >= 0 && !r.Draft && checkLabel(label) == nil {
			offers = append(
				offers,
				offer{r.Assets[i], file.Role, r.Tag, label, !r.Prerelease && stableVersion.MatchString(label)},
			)
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return CompareVersions(b.label, a.label) })
	return offers
}
