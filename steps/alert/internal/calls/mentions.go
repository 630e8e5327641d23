package calls

import (
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// FindMentions asks where the logs name the other files that were handed in.
var FindMentions = runtime.Tool[MentionQuery, Mentions]{
	Name: "find_mentions", Reach: runtime.Local,
	Description: "Finds the first line of the logs that names each of some files, by hash or by name, or holds each of some words.",
}

// MentionQuery asks for some logs to be searched for some files or words.
type MentionQuery struct {
	Files   []Source `json:"files,omitempty"`
	Words   []string `json:"words,omitempty"`
	Logs    []Source `json:"logs"`
	Reading Reading  `json:"reading,omitzero"`
}

// Mentions has the files and words that the logs name.
type Mentions struct {
	ByFile map[string]Mention `json:"by_file,omitempty"`
	ByWord map[string]Mention `json:"by_word,omitempty"`
	// Unread names the logs that could not be searched.
	Unread []string `json:"unread,omitempty"`
}

// A Mention is a line that names a file, or holds a word.
type Mention struct {
	// ByHash says that it is surely this file, and not another of the same name.
	ByHash   bool                 `json:"by_hash,omitempty"`
	Time     time.Time            `json:"time,omitzero"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}
