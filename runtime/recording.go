package runtime

import (
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// recorded returns, by their calls' keys, what services answered in the recording
// that the session runs on. Where there is no answer, the call is denied.
func (r *run) recorded() map[string]*transcripts.ToolResult {
	name := r.state.Start.Settings.Recording
	if name == "" || r.Recordings == nil {
		return nil
	}
	f, err := r.Recordings.Open(name + ".jsonl")
	if err != nil {
		return nil
	}
	defer f.Close()
	results := map[string]*transcripts.ToolResult{}
	_, err = sessions.Fold(transcripts.NewReader(f), func(_ *sessions.SessionArtifactContext, _ transcripts.Event, data transcripts.Data) error {
		if result, ok := data.(transcripts.ToolResult); ok && r.tools[result.Tool].Reach != Local {
			results[result.Key] = &result
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return results
}
