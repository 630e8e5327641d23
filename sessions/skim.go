package sessions

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Skim is a quicker Read, for whoever lists many sessions. It checks the whole
// chain, and gives the same status, report, cited evidence, approval, closure and
// notes. But of a complete session it decodes nothing else: the state lacks the
// input, settings, calls and the data of artifacts, and their order is not checked.
func (s *Store) Skim(id string) (*SessionArtifactContext, error) {
	if state, err := s.skim(id); err == nil && state.Status == Complete && state.ID == id {
		return state, nil
	}
	return s.Read(id) // which follows the calls, or says what is wrong
}

var skimmers = sync.Pool{New: func() any { return &skimmer{source: bufio.NewReaderSize(nil, 64<<10)} }}

func (s *Store) skim(id string) (*SessionArtifactContext, error) {
	f, err := s.Transcript(id)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	k := skimmers.Get().(*skimmer)
	defer skimmers.Put(k)
	k.source.Reset(f)
	k.state = new(SessionArtifactContext)
	k.forgetStep()
	for reader := transcripts.NewReader(k.source); ; {
		event, err := reader.NextInto(&k.line)
		if errors.Is(err, io.EOF) {
			return k.state, nil
		}
		if err == nil {
			err = k.take(event)
		}
		if err != nil {
			return nil, err
		}
	}
}

// skimmer leaves the fold in charge of a session's course, and hands it only as much
// of each event as that takes.
type skimmer struct {
	state *SessionArtifactContext

	// The rest is reused from one session to the next.
	source *bufio.Reader
	line   []byte
	// offer and results are the data of the step's verifier_request and tool_results.
	// They lie in kept.
	offer   []byte
	results [][]byte
	kept    []byte
}

func (k *skimmer) keep(data []byte) []byte {
	k.kept = append(k.kept, data...)
	return k.kept[len(k.kept)-len(data):]
}

func (k *skimmer) forgetStep() { k.offer, k.results, k.kept = nil, k.results[:0], k.kept[:0] }

func (k *skimmer) take(event transcripts.Event) error {
	switch event.Type {
	case "session_started":
		var start struct {
			Kind   string   `json:"kind"`
			Title  string   `json:"title"`
			Steps  []string `json:"steps"`
			Parent string   `json:"parent"`
		}
		if err := json.Unmarshal(event.Data, &start); err != nil {
			return err
		}
		return k.state.apply(event, transcripts.SessionStarted{Kind: start.Kind, Title: start.Title, Steps: start.Steps, Parent: start.Parent})
	case "tool_result":
		if bytes.Contains(event.Data, []byte(`"evidence":[`)) {
			k.results = append(k.results, k.keep(event.Data))
		}
	case "verifier_request":
		k.offer = k.keep(event.Data)
	case "checkpoint_written":
		return k.commit(event)
	case "step_started", "verifier_result", "permission_decision", "tool_request", "tool_failed", "outcome_decided", "wait_started", "model_step":
	default:
		return k.state.Apply(event)
	}
	k.state.Seq, k.state.Head, k.state.Updated = event.Seq, event.Hash, event.Time
	return nil
}

func (k *skimmer) commit(event transcripts.Event) error {
	var checkpoint transcripts.CheckpointWritten
	var offered struct {
		Artifact struct {
			Report artifacts.Report `json:"report"`
		} `json:"artifact"`
		Cites []artifacts.EvidenceID `json:"cites"`
	}
	if err := errors.Join(json.Unmarshal(event.Data, &checkpoint), json.Unmarshal(k.offer, &offered)); err != nil {
		return err
	}
	k.state.offered = &offer{VerifierRequest: transcripts.VerifierRequest{Artifact: []byte("{}")}, passed: true}
	if err := k.state.apply(event, checkpoint); err != nil {
		return err
	}
	k.state.artifacts[event.Step] = Artifact{Step: event.Step, Report: offered.Artifact.Report}

	defer k.forgetStep()
	wanted := slices.DeleteFunc(offered.Cites, func(id artifacts.EvidenceID) bool { return k.state.evidence[id].ID != "" })
	for i := 0; i < len(k.results) && len(wanted) > 0; i++ {
		var result struct {
			Evidence []artifacts.Evidence `json:"evidence"`
		}
		if err := json.Unmarshal(k.results[i], &result); err != nil {
			return err
		}
		for _, evidence := range result.Evidence {
			if at := slices.Index(wanted, evidence.ID); at >= 0 {
				k.state.evidence[evidence.ID], wanted = evidence, slices.Delete(wanted, at, at+1)
			}
		}
	}
	if len(wanted) > 0 {
		return errors.New("the artifact cites evidence that its step did not make")
	}
	return nil
}
