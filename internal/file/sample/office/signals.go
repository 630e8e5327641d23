package office

import "github.com/casebook/casebook/internal/file/notebook"

// The families.
const (
	macros  = "office_macro"
	outside = "office_link"
	objects = "office_object"
)

var (
	macro        = notebook.NewSignal("macro", macros, 0.2, "T1059.005", "The document holds macros.")
	macroRuns    = notebook.NewSignal("macro_runs_program", macros, 0.4, "T1059.005", "A macro starts a program.")
	autoRun      = notebook.NewSignal("auto_run_macro", macros, 0.55, "T1059.005 T1204.002", "A macro runs by itself when the document is opened or closed.")
	autoRunActs  = notebook.NewSignal("auto_run_macro_acts", macros, 0.75, "T1059.005 T1204.002", "A macro runs by itself, and the macros start a program or download something.")
	macroSheet   = notebook.NewSignal("excel4_macro", macros, 0.5, "T1059 T1204.002", "The workbook has a sheet of Excel 4 macros, which little but malware still uses.")
	macroSheetOn = notebook.NewSignal("excel4_macro_acts", macros, 0.7, "T1059 T1204.002", "An Excel 4 macro runs on opening, starts a program or calls into Windows.")

	dde            = notebook.NewSignal("dde_command", outside, 0.7, "T1559.002", "A field or link starts a program through DDE.")
	ddeLink        = notebook.NewSignal("dde_link", outside, 0.2, "T1559.002", "A field or link takes data from another program through DDE.")
	remoteTemplate = notebook.NewSignal("external_template", outside, 0.6, "T1221", "The document fetches a template, which can hold macros, from outside the local network.")
	remoteObject   = notebook.NewSignal("external_object", outside, 0.6, "T1221 T1203", "The document loads an object from outside the local network.")
	webQuery       = notebook.NewSignal("web_query", outside, 0.5, "T1204.002", "The file has Excel load cells, which can hold commands, from outside the local network.")
	sharedContent  = notebook.NewSignal("sharepoint_content", outside, 0.2, "T1221", "The document loads a template or an object from SharePoint, as those of many firms do.")
	handlerLink    = notebook.NewSignal("protocol_handler_link", outside, 0.75, "T1203", "The document loads a link through a Windows handler that exploits use.")

	embeddedFile    = notebook.NewSignal("embedded_file", objects, 0.1, "T1027.009", "The document carries a file.")
	embeddedProgram = notebook.NewSignal("embedded_program", objects, 0.65, "T1027.009 T1204.002", "The document carries a program or a script, which a double click starts.")
	equation        = notebook.NewSignal("equation_object", objects, 0.2, "T1203", "The document holds an object of the old Equation Editor, which exploits have used.")
	forcedObject    = notebook.NewSignal("rtf_object_on_open", objects, 0.6, "T1203 T1204.002", "The document makes Word load an object as soon as it is opened.")
)
