// Package archive hands the members of zip, 7z, RAR, tar and ar archives and of
// ISO 9660 images, and the content of gzip, bzip2, xz and zstd streams, to
// [trait.Part.Nested]. It goes by content, opens one layer, and writes nothing
// to disk. Whatever it cannot open is a gap.
//
// 7z, ISO 9660 and zip's ciphers are read here, so that every size that a hostile
// header claims is checked before memory is set aside for it.
package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/read/unpack"
)

// MaxUnpacked is the most bytes that one stream or member may expand to.
const MaxUnpacked = 256 << 20

const (
	headSize = 512
	arMagic  = "!<arch>\n"
)

var errBomb = fmt.Errorf("it expands to more than %d MiB, as a decompression bomb does", MaxUnpacked>>20)

// Recognise reports whether head starts something that Analyse opens.
func Recognise(_ string, head []byte) bool {
	_, codec := unpack.Detect(head)
	return IsZip(head) || isTar(head) || starts(head, arMagic) || starts(head, sevenMagic) || starts(head, rarMagic) ||
		codec != nil
}

// Analyse opens an archive. Content that starts as nothing it knows is read as
// a zip, since that format allows anything in front.
func Analyse(ctx context.Context, p trait.Part) trait.Notes {
	o := opener{Part: p}
	content := bufio.NewReader(io.NewSectionReader(p.Content, 0, p.Content.Size()))
	head, _ := content.Peek(headSize) // a failed read fails again below
	var err error
	switch _, open := unpack.Detect(head); {
	case open != nil:
		err = o.decompress(ctx, open, content)
	case starts(head, arMagic):
		err = o.unar(ctx, content)
	case isTar(head):
		err = o.untar(ctx, content)
	case starts(head, sevenMagic):
		err = o.unseven(ctx, head)
	case starts(head, rarMagic):
		err = o.unrar(ctx, content)
	default:
		err = o.unzip(ctx, head)
	}
	return o.finish(err)
}

// AnalyseDisc opens a disc image, which may start as anything else.
func AnalyseDisc(ctx context.Context, p trait.Part) trait.Notes {
	o := opener{Part: p}
	return o.finish(o.undisc(ctx))
}

func (o *opener) finish(err error) trait.Notes {
	if err != nil {
		o.gap(err)
	}
	if o.unlocked {
		o.notes.Traits = append(o.notes.Traits, trait.Trait{
			Signal: "customary_password", Family: "archive",
			Summary:     "The archive opens with the password under which samples are passed around.",
			Observation: trait.Observation{Place: o.Place, Quote: password},
		})
	}
	return o.notes
}

type opener struct {
	trait.Part
	notes trait.Notes
	// unlocked is set once the password has opened something.
	unlocked bool
	// key is the last that was derived for a 7z archive, and keyRecipe how.
	key       []byte
	keyRecipe string
}

func (o *opener) gap(err error) {
	o.notes.Gaps = append(o.notes.Gaps, trait.Gap{Place: o.Place, Reason: reason(err)})
}

// refuse hands on a member that cannot be read, since its name may still tell.
func (o *opener) refuse(name string, err error) { o.Nested(name, trait.Unopened(reason(err))) }

func reason(err error) string {
	for _, plain := range []error{errBomb, errPassword, errDirectory, errUDF} {
		if errors.Is(err, plain) {
			return plain.Error()
		}
	}
	return fmt.Sprintf("it is cut off, damaged or packed in an unknown way (%v)", err)
}

// checkPath notes a member that would be written outside the target folder.
func (o *opener) checkPath(name string) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if slices.Contains(strings.Split(clean, "/"), "..") {
		o.notes.Traits = append(o.notes.Traits, trait.Trait{
			Signal: "path_traversal", Family: "archive", Weight: 0.5,
			Summary:     "A member's path climbs out of the folder that the archive is unpacked in.",
			Observation: trait.Observation{Place: o.Place, Quote: name},
		})
	}
}

// decompress streams a compressed tar, so that it is never held whole.
func (o *opener) decompress(ctx context.Context, open unpack.Codec, packed io.Reader) error {
	r, err := open(packed)
	if err != nil {
		return err
	}
	defer r.Close()
	content := bufio.NewReader(&limited{r: r, left: MaxUnpacked})
	if head, _ := content.Peek(headSize); isTar(head) {
		return o.untar(ctx, content)
	}
	name := path.Base(o.Name)
	o.Nested(strings.TrimSuffix(name, path.Ext(name)), content)
	return nil
}

func (o *opener) untar(ctx context.Context, r io.Reader) error {
	members := tar.NewReader(r)
	for ctx.Err() == nil {
		h, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		o.checkPath(h.Name)
		if h.Size > 0 {
			o.Nested(strings.TrimPrefix(h.Name, "./"), members)
		}
	}
	return nil
}

// unar reads the format of Debian packages and static libraries.
func (o *opener) unar(ctx context.Context, r *bufio.Reader) error {
	_, _ = r.Discard(len(arMagic)) // it has been peeked at
	var header [60]byte
	for ctx.Err() == nil {
		if _, err := io.ReadFull(r, header[:]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		size, err := strconv.ParseUint(string(bytes.TrimSpace(header[48:58])), 10, 63)
		if err != nil {
			return fmt.Errorf("ar member size: %w", err)
		}
		member := &io.LimitedReader{R: r, N: int64(size)}
		if name := strings.Trim(string(header[:16]), "/ "); name != "" { // else a table of symbols or names
			o.Nested(name, member)
		}
		if _, err := io.CopyN(io.Discard, r, member.N); err != nil {
			return err
		}
		_, _ = r.Discard(int(size % 2)) // the last member may lack its padding
	}
	return nil
}

func isTar(head []byte) bool {
	if len(head) < headSize {
		return false
	}
	// The checksum tells a tar of any age, where only newer ones have a magic.
	sum := uint64(8 * ' ')
	for _, b := range slices.Concat(head[:148], head[156:headSize]) {
		sum += uint64(b)
	}
	stated, err := strconv.ParseUint(strings.Trim(string(head[148:156]), " \x00"), 8, 32)
	return err == nil && stated == sum
}

func starts(head []byte, magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
