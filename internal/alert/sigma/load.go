package sigma

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/base/text"
)

// A Loader gathers rules for an [Engine]. Its zero value is ready to use.
//
// Its methods return an error only when the place they were given cannot be
// read or holds no rule files. A fault in a file or rule is kept, and
// [Loader.Compile] returns it.
type Loader struct {
	// Placeholders gives the values of each %name% under the expand modifier,
	// by name without the percent signs. Set it before loading.
	Placeholders map[string][]string

	fields   fieldTable
	rules    []*Rule
	rejected []Rejection
	terms    int // spent on all the rules, rejected or not
	// parsed, unless nil, sees each rule with its document, and may reject it.
	parsed func(*Rule, *yaml.Node) error
}

// Bytes loads the YAML documents in data. Name is the file they are reported under.
func (l *Loader) Bytes(name string, data []byte) {
	l.read(name, bytes.NewReader(data))
}

// Path loads a rule file, a .zip, .tar.gz or .tgz archive, or a folder.
func (l *Loader) Path(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return fmt.Errorf("load rules: %w", err)
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return fmt.Errorf("load rules: %w", err)
	case info.IsDir():
		return l.FS(filepath.ToSlash(name), os.DirFS(name))
	case strings.EqualFold(filepath.Ext(name), ".zip"):
		return l.zip(name, f, info.Size())
	case isArchive(name):
		if err := l.archive(name, f); err != nil {
			return fmt.Errorf("load rules from %s: %w", name, err)
		}
	default:
		l.read(name, f)
	}
	return nil
}

var (
	errNoRuleFiles  = errors.New("it holds no .yml or .yaml file")
	errLargeArchive = fmt.Errorf("it unpacks to more than %d MiB; pack the rules alone", maxArchiveBytes>>20)
)

func (l *Loader) zip(name string, r io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return fmt.Errorf("load rules from %s: %w", name, err)
	}
	members := slices.DeleteFunc(archive.File, func(f *zip.File) bool { return !isRuleFile(f.Name) })
	if len(members) == 0 {
		return fmt.Errorf("load rules from %s: %w", name, errNoRuleFiles)
	}
	left := uint64(maxArchiveBytes)
	for _, f := range members {
		if f.UncompressedSize64 > left { // package zip holds each member to its stated size
			return fmt.Errorf("load rules from %s: %w", name, errLargeArchive)
		}
		left -= f.UncompressedSize64
	}
	for _, f := range members {
		content, err := f.Open()
		if err != nil {
			return fmt.Errorf("load rules from %s: %s: %w", name, f.Name, err)
		}
		l.read(name+"/"+path.Clean(f.Name), content)
		content.Close()
	}
	return nil
}

// FS loads the rule files and archives of fsys in lexical order, leaving out hidden
// files and folders. They are reported under the folder name.
func (l *Loader) FS(name string, fsys fs.FS) error {
	found := false
	err := fs.WalkDir(fsys, ".", func(file string, d fs.DirEntry, err error) error {
		switch {
		case file == ".":
			return err
		case err != nil:
			l.rejectFile(path.Join(name, file), err)
		case d.IsDir() && isHidden(file):
			return fs.SkipDir
		case !d.IsDir() && (isRuleFile(file) || isArchive(file) && !isHidden(file)):
			found = true
			if err := l.open(path.Join(name, file), fsys, file); err != nil {
				l.rejectFile(path.Join(name, file), err)
			}
		}
		return nil
	})
	if err == nil && !found {
		err = errNoRuleFiles
	}
	if err != nil {
		return fmt.Errorf("load rules from %s: %w", name, err)
	}
	return nil
}

func (l *Loader) open(name string, fsys fs.FS, file string) error {
	// Opening a named pipe would wait for ever.
	if info, err := fs.Stat(fsys, file); err == nil && !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	f, err := fsys.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	if isArchive(file) {
		return l.archive(name, f)
	}
	l.read(name, f)
	return nil
}

func (l *Loader) archive(name string, r io.Reader) error {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: unzipped, N: maxArchiveBytes}
	members := tar.NewReader(limited)
	for found := false; ; {
		h, err := members.Next()
		switch {
		case limited.N == 0 || err == nil && h.Size > limited.N:
			return errLargeArchive
		case errors.Is(err, io.EOF) && !found:
			return errNoRuleFiles
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case h.Typeflag == tar.TypeReg && isRuleFile(h.Name):
			found = true
			l.read(name+"/"+path.Clean(h.Name), members)
		}
	}
}

func isRuleFile(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return (ext == ".yml" || ext == ".yaml") && !isHidden(name)
}

func isArchive(name string) bool {
	lower := strings.ToLower(name)
	return strings.HasSuffix(lower, ".tar.gz") || strings.HasSuffix(lower, ".tgz")
}

func isHidden(name string) bool {
	return strings.Contains(path.Clean("/"+name), "/.")
}

func (l *Loader) read(name string, r io.Reader) {
	data, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxFileBytes+1))
	if err == nil && len(data) > maxFileBytes {
		err = fmt.Errorf("larger than %d MiB; split it", maxFileBytes>>20)
	}
	if err == nil {
		err = l.documents(name, data)
	}
	if err != nil {
		l.rejectFile(name, err)
	}
}

func (l *Loader) documents(name string, data []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for found := false; ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && !found:
			return errors.New("the file holds no rule")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%w; the file was read no further", err)
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
			continue
		case len(l.rules)+len(l.rejected) >= maxRules:
			return fmt.Errorf("more than %d rules in all; the file was read no further", maxRules)
		case l.terms > maxTotalTerms:
			return fmt.Errorf("the rules expand to more than %d terms in all; the file was read no further", maxTotalTerms)
		}
		found = true
		r := &Rule{File: name, Line: doc.Content[0].Line}
		p := parser{fields: &l.fields, placeholders: l.Placeholders}
		err := p.parseRule(r, doc.Content[0])
		if err == nil && l.parsed != nil {
			err = l.parsed(r, doc.Content[0])
		}
		if err != nil {
			l.rejected = append(l.rejected, r.rejection(err))
		} else {
			l.rules = append(l.rules, r)
		}
		l.terms += max(p.terms, p.conditionTerms, p.bytes/bytesPerTerm)
	}
}

func (l *Loader) rejectFile(name string, err error) {
	l.rejected = append(l.rejected, Rejection{File: name, Reason: err.Error()})
}
