package state

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

const (
	maxQuote = 600
	// maxLine is how much of a line is looked at.
	maxLine = 16 << 10
	// lastWords is how many lines may follow the one that says why a process died.
	lastWords = 500
	// afterword is how many lines of farewell may follow the one with the cause.
	afterword = 3
	// keptFailures is how many failed connections a log keeps.
	keptFailures = 32
)

// A Log is what a container's output says of its troubles. Its quotes are masked.
type Log struct {
	// Writer is the name of a service or of a pod.
	Writer, Namespace string
	// Fatal is the gravest of the last lines, or failing that the very last.
	Fatal   fault.Citation
	Gravity Gravity
	// Unreachable holds the last lines that tell of a failed connection.
	Unreachable []fault.Citation
	// Errors holds the last line of each class of error, among the last lines.
	Errors map[ErrorClass]fault.Citation
	// Engines are the kinds of datastore that its errors and their stack traces mention.
	Engines []Engine
}

// Gravity says how likely a line is to be the reason for an exit.
type Gravity int

// The gravities, in rising order.
const (
	Ordinary Gravity = iota
	Failure
	Fatal
)

var (
	fatalWords   = []string{"panic:", "fatal", "critical", "[emerg]", "unhandled exception", "uncaught", "exception in thread", "segmentation fault", "out of memory", "outofmemory"}
	failureWords = []string{"error", "exception", "failed", "denied", "not permitted", "cannot ", "can't ", "could not ", "unable to ", "refused", "no such ", "not found", "read-only file"}
	causeWords   = []string{"denied", "not permitted", "read-only file", "no such ", "no space", "refused", "already in use", "not found", "too many "}
	networkWords = []string{
		"refused", "no such host", "timeout", "timed out", "unavailable", "unreachable", "no route", "not resolve", "resolution", "resolver",
		"enotfound", "unknownhost", "not known", "to connect",
	}
)

// ReadLog reads a log of any length in constant memory.
func ReadLog(name string, r io.Reader) (*Log, error) { return readLog(name, text.NewReader(r), 0) }

func readLog(name string, r io.Reader, number int) (*Log, error) {
	log, lines := &Log{Errors: map[ErrorClass]fault.Citation{}}, bufio.NewReaderSize(r, maxLine)
	for {
		raw, more, err := lines.ReadLine()
		line := strings.TrimRight(string(raw), " \t")
		for more && err == nil {
			_, more, err = lines.ReadLine()
		}
		if number++; line != "" {
			log.note(fault.Citation{File: name, Line: number, Quote: line})
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	log.Fatal.Quote = Safe(log.Fatal.Quote)
	for class, seen := range log.Errors {
		seen.Quote = Safe(seen.Quote)
		if log.Errors[class] = seen; number-seen.Line > lastWords {
			delete(log.Errors, class)
		}
	}
	for i := range log.Unreachable {
		log.Unreachable[i].Quote = Safe(log.Unreachable[i].Quote)
	}
	return log, nil
}

func (l *Log) note(seen fault.Citation) {
	lower := strings.ToLower(Unstamped(seen.Quote))
	has := func(word string) bool { return strings.Contains(lower, word) }
	class, gravity := Classify(lower), Ordinary
	switch {
	case lower == "":
		return
	case lower[0] == '\t' || strings.HasPrefix(lower, "  "): // a frame of a stack trace
		if l.Fatal.Line > 0 {
			l.noteEngine(lower)
			return
		}
	case class != "" && !routineLevel().MatchString(lower):
		if gravity = Failure; slices.ContainsFunc(fatalWords, has) {
			gravity = Fatal
		}
		l.Errors[class] = seen
	case !slices.ContainsFunc(fatalWords, has) && !slices.ContainsFunc(failureWords, has), routineLevel().MatchString(lower):
	case slices.ContainsFunc(fatalWords, has):
		gravity = Fatal
	default:
		gravity = Failure
	}
	if gravity > Ordinary {
		l.noteEngine(lower)
	}
	// "Exiting" often follows the line that says why.
	explained := l.Gravity > Ordinary && seen.Line-l.Fatal.Line <= afterword && givesCause(l.Fatal.Quote) && !givesCause(lower)
	if explained {
		l.Gravity = max(l.Gravity, gravity)
	} else if gravity >= l.Gravity || seen.Line-l.Fatal.Line > lastWords {
		l.Fatal, l.Gravity = seen, gravity
	}
	if gravity > Ordinary && Unreachable(lower) {
		l.Unreachable = append(l.Unreachable[max(0, len(l.Unreachable)-keptFailures+1):], seen)
	}
}

func (l *Log) noteEngine(line string) {
	if e := EngineIn(line); e != "" && !slices.Contains(l.Engines, e) {
		l.Engines = append(l.Engines, e)
	}
}

var (
	// stamp is what kubectl logs --timestamps puts before a line.
	stamp = text.Pattern(`^\d{4}-\d\d-\d\dT\S+( |$)`)
	// routineLevel is the level of a line that reports no failure, whatever words it has.
	routineLevel = text.Pattern(`^[\d\s:.,/+tz\[\]-]*(info|debug|trace)[\s\]]|\b(level|severity)"?[=:] ?"?(info|debug|trace)\b`)
)

// Unstamped returns a line without the time that kubectl put before it.
func Unstamped(line string) string { return line[len(stamp().FindString(line)):] }

func givesCause(line string) bool {
	lower := strings.ToLower(line)
	return slices.ContainsFunc(causeWords, func(word string) bool { return strings.Contains(lower, word) })
}

// Unreachable reports whether an error tells of a failed connection.
func Unreachable(message string) bool {
	lower := strings.ToLower(message)
	return slices.ContainsFunc(networkWords, func(word string) bool { return strings.Contains(lower, word) })
}

// Safe returns s as one printable line of bounded length, with secrets masked.
func Safe(s string) string {
	return text.Clip(text.Line(secrets.Mask(s[:min(len(s), maxLine)])), maxQuote)
}
