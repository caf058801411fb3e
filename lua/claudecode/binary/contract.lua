---@meta
-- Made from src/protocol/lua/ by `npm run generate`. The fields are described there.
--   claudecode.call.<area>.<function>    what that function in `calls` is given
--   claudecode.answer.<area>.<function>  what it answers
--   claudecode.notice.<name>             what `link.notify` sends
--   claudecode.<file>.<Name>             a schema that the file exports

---@class claudecode.answers.Answer.allow
---@field kind "allow"

---@class claudecode.answers.Answer.deny
---@field kind "deny"
---@field reason? string

---@class claudecode.answers.Answer.choices
---@field kind "choices"
---@field choices claudecode.answers.Choice[]

---@alias claudecode.answers.Answer claudecode.answers.Answer.allow|claudecode.answers.Answer.deny|claudecode.answers.Answer.choices

---@class claudecode.answers.Choice
---@field options integer[]
---@field text? string

---@class claudecode.answers.Found
---@field session? string
---@field request? claudecode.answers.RequestView
---@field is_plan? boolean

---@class claudecode.answers.Page
---@field prompt string
---@field lines string[]
---@field spans claudecode.answers.Span[]

---@class claudecode.answers.QuestionView
---@field prompt string
---@field lines string[]
---@field spans claudecode.answers.Span[]
---@field labels string[]
---@field several boolean

---@class claudecode.answers.RequestView
---@field id string
---@field session string
---@field title string
---@field path? string
---@field permission? claudecode.answers.Page
---@field questions? claudecode.answers.QuestionView[]

---@class claudecode.answers.Span
---@field row integer
---@field from integer
---@field to integer
---@field kind "name"|"escape"

---@class claudecode.apply.Request
---@field name? string
---@field path? string
---@field anew boolean
---@field current_file? string

---@class claudecode.buffers.BufferState
---@field buf integer
---@field tick integer
---@field modified boolean
---@field encoding string
---@field format string
---@field upper_half? string
---@field plain_formats? string
---@field file? claudecode.buffers.Reading
---@field text string[]
---@field version? string
---@field base? string[]

---@class claudecode.buffers.Patch.edits.item
---@field start integer
---@field count integer
---@field text string

---@class claudecode.buffers.Patch.disk
---@field size integer
---@field mtime_ms number

---@class claudecode.buffers.Patch.options
---@field fileformat? string
---@field fileencoding? string
---@field endofline? boolean
---@field endoffile? boolean
---@field bomb? boolean

---@class claudecode.buffers.Patch
---@field buf integer
---@field tick integer
---@field edits claudecode.buffers.Patch.edits.item[]
---@field disk claudecode.buffers.Patch.disk
---@field options claudecode.buffers.Patch.options
---@field is_lossy boolean
---@field splice? claudecode.buffers.Splice
---@field base? string
---@field conflict boolean

---@class claudecode.buffers.Reading.options
---@field fileformat string
---@field fileencoding string
---@field endofline boolean
---@field endoffile boolean
---@field bomb boolean

---@class claudecode.buffers.Reading
---@field bytes string[]
---@field text string[]
---@field options claudecode.buffers.Reading.options
---@field is_lossy boolean

---@class claudecode.buffers.Splice
---@field head integer
---@field text string
---@field tail integer
---@field version string

---@class claudecode.changes.GroupedFile.hunks.item
---@field index integer
---@field id string
---@field kind string

---@class claudecode.changes.GroupedFile
---@field path string
---@field hunks claudecode.changes.GroupedFile.hunks.item[]
---@field tick? integer

---@class claudecode.changes.HunksScope.hunks.item
---@field file integer
---@field id string
---@field print string

---@class claudecode.changes.HunksScope
---@field kind "hunks"
---@field turn? integer
---@field hunks claudecode.changes.HunksScope.hunks.item[]

---@class claudecode.changes.Listed
---@field path string
---@field row integer
---@field text string

---@class claudecode.changes.Mark
---@field start integer
---@field count integer
---@field old string
---@field old_count integer
---@field conflicted boolean

---@class claudecode.changes.Scope.turn
---@field kind "turn"

---@class claudecode.changes.Scope.all
---@field kind "all"

---@class claudecode.changes.Scope.number
---@field kind "number"
---@field number number

---@class claudecode.changes.Scope.file
---@field kind "file"
---@field path string

---@class claudecode.changes.Scope.rows
---@field kind "rows"
---@field path string
---@field first integer
---@field last integer
---@field alone? boolean
---@field buffer claudecode.buffers.BufferState

---@alias claudecode.changes.Scope claudecode.changes.HunksScope|claudecode.changes.Scope.turn|claudecode.changes.Scope.all|claudecode.changes.Scope.number|claudecode.changes.Scope.file|claudecode.changes.Scope.rows

---@class claudecode.changes.Size
---@field added integer
---@field removed integer
---@field kind string

---@class claudecode.changes.Where
---@field project? string
---@field current_file? string

---@class claudecode.checks.Check
---@field project string
---@field command string
---@field result claudecode.checks.Result
---@field since integer
---@field also integer[]

---@alias claudecode.checks.Result "passed"|"failed"|"hidden"|"unfinished"

---@class claudecode.checks.Trouble
---@field command string
---@field has_failed boolean
---@field has_later_edits boolean

---@class claudecode.comments.SentComment.rows
---@field line integer
---@field last integer
---@field is_gone boolean

---@class claudecode.comments.SentComment
---@field id string
---@field path string
---@field head? string
---@field rows? claudecode.comments.SentComment.rows
---@field is_whole? boolean

---@class claudecode.core.Greeting
---@field version string
---@field source_hash? string
---@field own_binary? boolean

---@class claudecode.core.Hello.port_range
---@field min integer
---@field max integer

---@class claudecode.core.Hello.previous
---@field port integer
---@field token string

---@class claudecode.core.Hello
---@field version string
---@field source_hash? string
---@field own_binary? boolean
---@field pid integer
---@field lock_dir string
---@field log_file string
---@field temp_dir string
---@field neovim_files? string[]
---@field is_script? boolean
---@field port_range claudecode.core.Hello.port_range
---@field previous? claudecode.core.Hello.previous
---@field folders string[]
---@field settings claudecode.core.Settings

---@class claudecode.core.Settings
---@field log_level "trace"|"debug"|"info"|"warn"|"error"
---@field connection_timeout number
---@field connection_wait_delay number
---@field mention_target "active"|"all"
---@field exclude string[]
---@field track_selection boolean
---@field hooks boolean
---@field holds "deny"|"ask"|false
---@field holds_idle_minutes number
---@field checks string[]
---@field review "after"|"before"
---@field diagnostics_wait number
---@field persist? boolean

---@class claudecode.documents.Diagnostic
---@field message string
---@field severity "Error"|"Warning"|"Info"|"Hint"
---@field range claudecode.documents.Range
---@field source? string
---@field code? string

---@class claudecode.documents.FileDiagnostics.item
---@field path string
---@field diagnostics claudecode.documents.Diagnostic[]

---@alias claudecode.documents.FileDiagnostics claudecode.documents.FileDiagnostics.item[]

---@class claudecode.documents.Range.start
---@field line integer
---@field character integer

---@class claudecode.documents.Range.end
---@field line integer
---@field character integer

---@class claudecode.documents.Range
---@field start claudecode.documents.Range.start
---@field end claudecode.documents.Range.end

---@class claudecode.gate.LeftOut
---@field path string
---@field by string

---@class claudecode.gate.Unreviewed.files.item
---@field path string
---@field diff string

---@class claudecode.gate.Unreviewed
---@field files claudecode.gate.Unreviewed.files.item[]
---@field withheld claudecode.gate.LeftOut[]

---@alias claudecode.language.Encoding "utf-8"|"utf-16"|"utf-32"

---@class claudecode.language.Offer
---@field name string
---@field description string
---@field schema string
---@field read_only boolean
---@field timeout number

---@class claudecode.language.Opened.servers.item
---@field name string
---@field ready boolean
---@field root? string

---@class claudecode.language.Opened
---@field buf integer
---@field fresh boolean
---@field filetype string
---@field servers claudecode.language.Opened.servers.item[]

---@class claudecode.language.Patience
---@field unexpected number
---@field expected number
---@field start number

---@class claudecode.language.Question.at
---@field line integer
---@field columns table<claudecode.language.Encoding, integer>

---@class claudecode.language.Question
---@field method string
---@field buf? integer
---@field server? integer
---@field params string
---@field at? claudecode.language.Question.at
---@field timeout number

---@class claudecode.lasting.View
---@field id string
---@field caption string
---@field name string
---@field cwd string
---@field pid integer
---@field args string[]
---@field is_own boolean
---@field is_near boolean
---@field news? "finished"|"waiting"|"working"

---@class claudecode.outcome.Gist.failed.item
---@field command string
---@field passed_later boolean

---@class claudecode.outcome.Gist
---@field status claudecode.outcome.Status
---@field reply string
---@field failed claudecode.outcome.Gist.failed.item[]
---@field more_failed integer

---@alias claudecode.outcome.Status "working"|"done"|"interrupted"

---@class claudecode.panel.Cause
---@field operation number
---@field tool string
---@field command string
---@field said string

---@class claudecode.panel.Group
---@field id string
---@field kind "repeat"|"format"|"move"
---@field label string
---@field members claudecode.panel.GroupMember[]

---@class claudecode.panel.GroupMember
---@field file integer
---@field hunk string
---@field print string
---@field edited? integer[]

---@class claudecode.panel.PanelFile
---@field id integer
---@field path string
---@field label string
---@field tree? claudecode.panel.PanelTree
---@field kind "modified"|"created"|"deleted"|"moved"|"binary"|"mode"
---@field aside? "generated"|"ignored"
---@field errors string[]
---@field hunks claudecode.panel.PanelHunk[]

---@class claudecode.panel.PanelHunk
---@field id string
---@field print string
---@field start integer
---@field count integer
---@field old string
---@field added integer
---@field removed integer
---@field row integer
---@field summary string
---@field whole? string
---@field mode? string
---@field written? number
---@field made_by? number
---@field state? "kept"|"reverted"|"changed since"|"committed"|"uncommitted"
---@field turn? integer
---@field inner? boolean
---@field text? string
---@field notice? string

---@class claudecode.panel.PanelTree
---@field path string
---@field name string
---@field branch string

---@class claudecode.panel.Subject.all
---@field kind "all"

---@class claudecode.panel.Subject.turn
---@field kind "turn"

---@class claudecode.panel.Subject.number
---@field kind "number"
---@field number number

---@class claudecode.panel.Subject.under
---@field kind "under"
---@field path string

---@class claudecode.panel.Subject.branch
---@field kind "branch"
---@field base? string
---@field tree? string

---@alias claudecode.panel.Subject claudecode.panel.Subject.all|claudecode.panel.Subject.turn|claudecode.panel.Subject.number|claudecode.panel.Subject.under|claudecode.panel.Subject.branch

---@class claudecode.problems.Problem
---@field line integer
---@field severity "error"|"warning"
---@field message string
---@field text string
---@field marked string

---@class claudecode.problems.Survey.item
---@field path string
---@field pending boolean
---@field problems claudecode.problems.Problem[]

---@alias claudecode.problems.Survey claudecode.problems.Survey.item[]

---@class claudecode.proposals.Amendment
---@field head integer
---@field tail integer
---@field text string[]

---@class claudecode.proposals.CellView
---@field title string
---@field like string

---@class claudecode.proposals.Comparison
---@field id integer
---@field removed string
---@field hunk_numbers integer[]
---@field heavy? string

---@class claudecode.proposals.ProposalView
---@field id integer
---@field tab_name string
---@field path string
---@field new_path string
---@field is_new boolean
---@field cell? claudecode.proposals.CellView
---@field session string
---@field text? string
---@field text_file? string
---@field conflicts integer
---@field merged boolean
---@field waited boolean

---@class claudecode.reasons.Reason
---@field id integer
---@field text string
---@field file? string

---@class claudecode.resume.Choice
---@field id string
---@field title string
---@field folder string
---@field args string

---@class claudecode.resume.Row
---@field id string
---@field title string
---@field folder string
---@field facts string

---@class claudecode.selection.Selection
---@field path string
---@field range claudecode.documents.Range
---@field text string[]
---@field cut boolean

---@class claudecode.sessions.Absence
---@field cause string
---@field remedy string

---@class claudecode.sessions.LaunchPlan
---@field command string[]
---@field env [string, string][]
---@field bridged boolean
---@field bridge? string

---@class claudecode.sessions.Profile
---@field name string
---@field named boolean
---@field cli_name? string
---@field opening? string
---@field context? number
---@field cost? number

---@class claudecode.sessions.SessionView
---@field id string
---@field name string
---@field title? string
---@field profile claudecode.sessions.Profile
---@field hunks integer
---@field cwd string
---@field state "starting"|"idle"|"working"|"waiting"
---@field activity? string
---@field guest boolean
---@field reachable boolean
---@field active boolean
---@field connected boolean
---@field ready boolean
---@field bridged boolean
---@field absence? claudecode.sessions.Absence
---@field awaits_recorder boolean
---@field pid? integer

---@class claudecode.sessions.Usage
---@field context? number
---@field cost? number

---@class claudecode.timeline.ListedTurn.files.item
---@field label string
---@field path string
---@field path_now string
---@field added integer
---@field removed integer
---@field state claudecode.timeline.State

---@class claudecode.timeline.ListedTurn
---@field number integer
---@field age string
---@field session string
---@field prompt string
---@field state claudecode.timeline.State
---@field files claudecode.timeline.ListedTurn.files.item[]
---@field more_files integer
---@field outcome claudecode.outcome.Gist

---@class claudecode.timeline.Page
---@field project string
---@field turns claudecode.timeline.ListedTurn[]
---@field oldest integer
---@field first integer

---@alias claudecode.timeline.State "unreviewed"|"kept"|"partly kept"|"reverted"|"partly reverted"|"gone"

---@class claudecode.why.Aside
---@field folder string
---@field preface string
---@field left_out? string

---@class claudecode.why.Wanted
---@field id integer
---@field path string
---@field row integer
---@field buffer claudecode.buffers.BufferState
---@field is_old boolean
---@field has_question boolean

---@class claudecode.call.answers.closed
---@field id string

---@alias claudecode.call.answers.found claudecode.answers.Found

---@class claudecode.notice.answers_given
---@field id string
---@field answer claudecode.answers.Answer

---@class claudecode.call.answers.received
---@field id string
---@field is_late boolean

---@alias claudecode.notice.worktrees_apply claudecode.apply.Request

---@class claudecode.notice.conflict_wanted
---@field path string

---@class claudecode.call.buffers.expect
---@field path string
---@field expected boolean

---@class claudecode.call.buffers.expect_all
---@field expected boolean

---@alias claudecode.answer.buffers.loaded string[]

---@class claudecode.notice.buffer_outdated
---@field path string

---@alias claudecode.call.buffers.patch claudecode.buffers.Patch

---@alias claudecode.answer.buffers.patch boolean

---@class claudecode.call.buffers.read
---@field path string
---@field only_modified? boolean
---@field known? string
---@field with_file? boolean

---@alias claudecode.answer.buffers.read claudecode.buffers.BufferState[]

---@class claudecode.call.buffers.rename.moves.item
---@field from string
---@field path string

---@class claudecode.call.buffers.rename
---@field moves claudecode.call.buffers.rename.moves.item[]

---@class claudecode.call.changes.confirm
---@field paths string[]

---@alias claudecode.answer.changes.confirm "all"|"others"|"nothing"

---@class claudecode.call.changes.confirm_rewind
---@field first integer
---@field last integer
---@field paths string[]

---@alias claudecode.answer.changes.confirm_rewind boolean

---@class claudecode.call.changes.conflicts
---@field entries claudecode.changes.Listed[]

---@class claudecode.call.changes.grouped
---@field files claudecode.changes.GroupedFile[]

---@class claudecode.call.changes.judged
---@field verdict "keep"|"revert"|"undo"
---@field paths string[]

---@class claudecode.notice.changes_keep
---@field project? string
---@field current_file? string
---@field scope claudecode.changes.Scope

---@class claudecode.notice.changes_list
---@field project? string
---@field current_file? string
---@field scope claudecode.changes.Scope
---@field again? boolean

---@class claudecode.call.changes.listed.request
---@field again? boolean

---@class claudecode.call.changes.listed
---@field title string
---@field entries claudecode.changes.Listed[]
---@field request claudecode.call.changes.listed.request

---@class claudecode.call.changes.marks
---@field buf integer
---@field tick integer
---@field marks claudecode.changes.Mark[]

---@class claudecode.notice.changes_marks_wanted
---@field path string

---@class claudecode.call.changes.numbers.ranges.item
---@field project string
---@field first integer
---@field last integer

---@class claudecode.call.changes.numbers
---@field ranges claudecode.call.changes.numbers.ranges.item[]

---@class claudecode.call.changes.recording
---@field on boolean

---@class claudecode.call.changes.removed
---@field paths string[]

---@class claudecode.notice.changes_resolve
---@field project? string
---@field current_file? string
---@field path? string
---@field number? number
---@field turn? integer

---@class claudecode.notice.changes_revert
---@field project? string
---@field current_file? string
---@field reason? claudecode.reasons.Reason
---@field force boolean
---@field scope claudecode.changes.Scope

---@class claudecode.notice.changes_rewind
---@field project? string
---@field current_file? string
---@field reason? claudecode.reasons.Reason
---@field force boolean
---@field number number

---@class claudecode.notice.buffer_saved
---@field path string
---@field before? string[]
---@field after? string[]

---@alias claudecode.notice.changes_stage claudecode.changes.Where

---@class claudecode.call.changes.turn_finished
---@field session string
---@field turn? integer
---@field paths string[]
---@field hunks integer
---@field files integer
---@field outcome? claudecode.outcome.Gist
---@field check? claudecode.checks.Trouble

---@class claudecode.notice.changes_typed
---@field path string

---@class claudecode.notice.changes_undo
---@field project? string
---@field current_file? string
---@field kind "keep"|"revert"

---@class claudecode.call.changes.update.files.item
---@field path string
---@field project string
---@field starts integer[]
---@field sizes claudecode.changes.Size[]
---@field written number[]
---@field same? boolean

---@class claudecode.call.changes.update
---@field files claudecode.call.changes.update.files.item[]

---@class claudecode.call.changes.checks
---@field checks claudecode.checks.Check[]

---@class claudecode.call.comments.checked.comments.item
---@field id string
---@field head? string
---@field is_committed boolean

---@class claudecode.call.comments.checked
---@field comments claudecode.call.comments.checked.comments.item[]

---@class claudecode.notice.commented_file_missing
---@field path string
---@field project string
---@field identity string

---@class claudecode.call.comments.moved.moves.item
---@field from string
---@field path string

---@class claudecode.call.comments.moved
---@field moves claudecode.call.comments.moved.moves.item[]

---@class claudecode.call.comments.prompted
---@field session string
---@field text string

---@class claudecode.notice.comments_sent
---@field comments claudecode.comments.SentComment[]

---@class claudecode.call.comments.turn_ended
---@field session string

---@class claudecode.call.comments.written
---@field path string
---@field tree? string
---@field before string
---@field after string

---@class claudecode.notice.answer
---@field id integer
---@field value? any
---@field error? string

---@class claudecode.call.core.bound
---@field port integer
---@field token string
---@field version string

---@alias claudecode.notice.configure claudecode.core.Settings

---@class claudecode.call.core.failed
---@field message string

---@alias claudecode.notice.folders_changed string[]

---@alias claudecode.notice.hello claudecode.core.Greeting

---@class claudecode.call.core.notify
---@field level "info"|"warn"|"error"
---@field text string

---@class claudecode.call.diagnostics.list
---@field path? string

---@alias claudecode.answer.diagnostics.list claudecode.documents.FileDiagnostics

---@class claudecode.call.documents.is_modified
---@field path string

---@alias claudecode.answer.documents.is_modified boolean|nil

---@class claudecode.answer.documents.list.item
---@field path string
---@field filetype string
---@field lines integer
---@field active boolean
---@field modified boolean

---@alias claudecode.answer.documents.list claudecode.answer.documents.list.item[]

---@class claudecode.call.documents.open
---@field path string
---@field preview boolean
---@field frontmost boolean
---@field start_line? integer
---@field end_line? integer
---@field start_text? string
---@field end_text? string
---@field to_end_of_line boolean

---@class claudecode.answer.documents.open
---@field filetype string
---@field lines integer

---@class claudecode.call.documents.save
---@field path string

---@class claudecode.answer.documents.save.value
---@field saved boolean
---@field message string

---@alias claudecode.answer.documents.save claudecode.answer.documents.save.value|nil

---@class claudecode.call.gate.cleared
---@field id string
---@field withheld claudecode.gate.LeftOut[]
---@field changes claudecode.gate.Unreviewed
---@field problem? string

---@class claudecode.notice.files_decrypted
---@field paths string[]

---@class claudecode.notice.prompt_drafted
---@field id string
---@field session? string
---@field paths string[]
---@field changes boolean

---@class claudecode.call.gate.examine
---@field paths string[]

---@class claudecode.call.holds.pick.holds.item
---@field key string
---@field text string

---@class claudecode.call.holds.pick
---@field holds claudecode.call.holds.pick.holds.item[]

---@class claudecode.notice.holds_release
---@field key string

---@alias claudecode.call.language.ask claudecode.language.Question

---@class claudecode.answer.language.ask.replies.item
---@field server integer
---@field name string
---@field encoding claudecode.language.Encoding
---@field paths string[]
---@field json? string[]
---@field problem? string

---@class claudecode.answer.language.ask
---@field running integer
---@field replies claudecode.answer.language.ask.replies.item[]

---@class claudecode.call.language.is_unserved
---@field path string

---@alias claudecode.answer.language.is_unserved boolean

---@class claudecode.call.language.open
---@field lease string
---@field path string
---@field patience claudecode.language.Patience

---@alias claudecode.answer.language.open claudecode.language.Opened

---@class claudecode.call.language.outline
---@field buf integer
---@field most integer

---@class claudecode.answer.language.outline.value.item
---@field first integer
---@field last integer
---@field depth integer

---@alias claudecode.answer.language.outline claudecode.answer.language.outline.value.item[]|nil

---@class claudecode.call.language.quickfix
---@field most integer

---@class claudecode.answer.language.quickfix.entries.item
---@field path? string
---@field line integer
---@field column integer
---@field kind string
---@field text string

---@class claudecode.answer.language.quickfix
---@field title string
---@field total integer
---@field entries claudecode.answer.language.quickfix.entries.item[]

---@class claudecode.call.language.release
---@field lease string

---@class claudecode.call.custom.run
---@field name string
---@field args string
---@field timeout number

---@class claudecode.answer.custom.run
---@field failed boolean
---@field text string[]

---@alias claudecode.notice.tools_registered claudecode.language.Offer[]

---@class claudecode.notice.lasting_ended
---@field id string

---@class claudecode.notice.lasting_reserved
---@field id string
---@field cwd string
---@field args string[]

---@class claudecode.call.lasting.reserved
---@field id string
---@field name? string
---@field port? integer
---@field editor_file? string
---@field problem? string

---@class claudecode.notice.lasting_taken
---@field id string

---@class claudecode.call.lasting.update
---@field claudes claudecode.lasting.View[]

---@class claudecode.notice.mention
---@field id integer
---@field path string
---@field first? integer
---@field last? integer
---@field buffer? string[]

---@class claudecode.call.mentions.settled
---@field ids integer[]

---@class claudecode.call.panel.causes
---@field panel integer
---@field causes claudecode.panel.Cause[]

---@class claudecode.notice.panel_closed
---@field panel integer

---@class claudecode.notice.panel_edited
---@field file integer

---@class claudecode.call.panel.failed
---@field panel integer

---@class claudecode.call.panel.groups
---@field panel integer
---@field groups claudecode.panel.Group[]

---@class claudecode.notice.panel_judge
---@field panel integer
---@field verdict "keep"|"revert"
---@field scope claudecode.changes.HunksScope
---@field reason? claudecode.reasons.Reason

---@class claudecode.call.panel.judged
---@field panel integer

---@class claudecode.notice.panel_open
---@field project? string
---@field current_file? string
---@field panel integer
---@field scope claudecode.panel.Subject

---@class claudecode.call.panel.opened
---@field panel integer
---@field title string
---@field turn? integer
---@field files claudecode.panel.PanelFile[]
---@field more boolean
---@field groups? claudecode.panel.Group[]
---@field outcome? claudecode.outcome.Gist

---@class claudecode.call.panel.outcome
---@field panel integer
---@field outcome? claudecode.outcome.Gist

---@class claudecode.notice.panel_undo
---@field project? string
---@field current_file? string
---@field panel integer

---@class claudecode.call.panel.undone
---@field panel integer
---@field files integer[]

---@class claudecode.call.panel.update
---@field panel integer
---@field files claudecode.panel.PanelFile[]
---@field gone integer[]

---@class claudecode.notice.plan_approved
---@field id string
---@field text? string[]
---@field mode "manual"|"acceptEdits"|"auto"

---@class claudecode.call.plans.close
---@field id string

---@class claudecode.call.plans.delivered
---@field id string
---@field is_taken boolean
---@field replaced? string

---@class claudecode.notice.plan_denied
---@field id string
---@field reason? string[]
---@field comments? string[]

---@class claudecode.call.plans.open
---@field id string
---@field session string
---@field path string
---@field text string

---@class claudecode.call.problems.listen
---@field buf integer
---@field fresh boolean

---@class claudecode.call.problems.survey
---@field awaited integer[]
---@field related integer[]
---@field saved integer[]
---@field wait number

---@alias claudecode.answer.problems.survey claudecode.problems.Survey

---@class claudecode.call.prompts.listening
---@field session string

---@class claudecode.notice.prompt_offered
---@field id string
---@field session string
---@field text string

---@class claudecode.call.prompts.settled
---@field id string
---@field state "sent"|"refused"|"unheard"
---@field reason? string

---@class claudecode.notice.proposal_accepted
---@field id integer
---@field amendment? claudecode.proposals.Amendment

---@class claudecode.call.proposals.close
---@field id integer
---@field reason string

---@alias claudecode.call.proposals.compared claudecode.proposals.Comparison

---@class claudecode.notice.proposal_edited
---@field id integer
---@field tick integer
---@field amendment claudecode.proposals.Amendment

---@class claudecode.notice.proposal_explained
---@field id integer
---@field reason claudecode.reasons.Reason

---@class claudecode.call.proposals.hunks
---@field id integer
---@field tick integer
---@field hunk_numbers integer[]

---@alias claudecode.answer.proposals.idle boolean

---@alias claudecode.call.proposals.open claudecode.proposals.ProposalView

---@class claudecode.notice.proposal_rejected
---@field id integer
---@field reason? claudecode.reasons.Reason

---@class claudecode.call.proposals.unwritten
---@field id integer

---@class claudecode.call.proposals.written
---@field id integer

---@class claudecode.call.reasons.settled.heard
---@field id integer
---@field state "heard"|"posted"

---@class claudecode.call.reasons.settled.failed
---@field id integer
---@field state "failed"
---@field problem string

---@alias claudecode.call.reasons.settled claudecode.call.reasons.settled.heard|claudecode.call.reasons.settled.failed

---@class claudecode.call.replies.arrived
---@field session string
---@field name string
---@field text string
---@field folders string[]

---@alias claudecode.notice.resume_chosen claudecode.resume.Choice

---@class claudecode.notice.resume_named
---@field id string

---@class claudecode.call.resume.offer
---@field rows claudecode.resume.Row[]
---@field has_others boolean
---@field args string

---@class claudecode.call.resume.show
---@field session string

---@alias claudecode.call.resume.start claudecode.resume.Choice

---@class claudecode.notice.resume_wanted
---@field folder string
---@field args string

---@alias claudecode.notice.selection_changed claudecode.selection.Selection

---@alias claudecode.answer.selection.current claudecode.selection.Selection|nil

---@class claudecode.call.launch.bridged
---@field folder? string
---@field editor_file string

---@class claudecode.notice.session_ended
---@field id string

---@class claudecode.notice.session_entitled
---@field id string
---@field text string

---@class claudecode.call.launch.flags
---@field plugin_dir boolean

---@class claudecode.notice.session_focused
---@field id string

---@alias claudecode.answer.launch.plan claudecode.sessions.LaunchPlan

---@class claudecode.notice.session_launched
---@field id string
---@field cwd string
---@field pid? integer
---@field args? string[]

---@class claudecode.notice.launch_prepared
---@field cwd string
---@field args string[]

---@class claudecode.notice.session_named
---@field id string
---@field name string

---@class claudecode.notice.session_remembered
---@field id string
---@field profile claudecode.sessions.Profile

---@class claudecode.call.sessions.update
---@field sessions claudecode.sessions.SessionView[]

---@class claudecode.notice.timeline_closed
---@field project string

---@class claudecode.notice.timeline_diff
---@field project string
---@field number integer
---@field path? string

---@alias claudecode.call.timeline.open claudecode.timeline.Page

---@class claudecode.call.timeline.show_diff
---@field project string
---@field number integer
---@field row integer
---@field lines string

---@alias claudecode.call.timeline.update claudecode.timeline.Page

---@alias claudecode.notice.timeline_wanted claudecode.changes.Where

---@class claudecode.notice.timeline_watch
---@field project string
---@field oldest integer
---@field more boolean

---@class claudecode.call.why.failed
---@field id integer
---@field problem string

---@class claudecode.call.why.found.turn
---@field number integer
---@field conversation string

---@class claudecode.call.why.found
---@field id integer
---@field lines string[]
---@field turn? claudecode.call.why.found.turn
---@field aside? claudecode.why.Aside

---@alias claudecode.notice.why_wanted claudecode.why.Wanted

---@class claudecode.notice.worktree_cancel
---@field name string

---@class claudecode.call.worktrees.confirm
---@field question string

---@alias claudecode.answer.worktrees.confirm boolean

---@class claudecode.call.worktree_setup.failed
---@field name string
---@field failure string
---@field lines string[]

---@alias claudecode.answer.worktree_setup.failed "stop"|"start"|"again"

---@class claudecode.call.worktree_setup.next_command.tree
---@field name string
---@field path string
---@field main string

---@class claudecode.call.worktree_setup.next_command.last
---@field failure? string

---@class claudecode.call.worktree_setup.next_command
---@field tree claudecode.call.worktree_setup.next_command.tree
---@field last? claudecode.call.worktree_setup.next_command.last

---@class claudecode.answer.worktree_setup.next_command
---@field command? string
---@field failure? string

---@class claudecode.call.worktree_setup.options
---@field args string

---@class claudecode.answer.worktree_setup.options
---@field words string[]
---@field env string[][]
---@field has_setup boolean

---@class claudecode.call.worktree_setup.progress
---@field name string
---@field title? string
---@field lines string[]

---@class claudecode.call.worktrees.ready
---@field path string
---@field args string
---@field level "info"|"warn"
---@field text string

---@class claudecode.notice.worktree_remove
---@field path string

---@class claudecode.call.worktrees.removed
---@field path string

---@alias claudecode.answer.worktrees.unsaved string[]

---@class claudecode.notice.worktree_wanted
---@field name string
---@field folder string
---@field args string
---@field path? string

---@alias claudecode.Notify
---| fun(name: "answers_given", payload: claudecode.notice.answers_given): boolean?
---| fun(name: "answers_wanted", payload: true): boolean?
---| fun(name: "worktrees_apply", payload: claudecode.notice.worktrees_apply): boolean?
---| fun(name: "worktrees_conflicts_dismissed", payload: true): boolean?
---| fun(name: "conflict_wanted", payload: claudecode.notice.conflict_wanted): boolean?
---| fun(name: "buffer_outdated", payload: claudecode.notice.buffer_outdated): boolean?
---| fun(name: "changes_keep", payload: claudecode.notice.changes_keep): boolean?
---| fun(name: "changes_list", payload: claudecode.notice.changes_list): boolean?
---| fun(name: "changes_marks_wanted", payload: claudecode.notice.changes_marks_wanted): boolean?
---| fun(name: "changes_outdated", payload: true): boolean?
---| fun(name: "changes_resolve", payload: claudecode.notice.changes_resolve): boolean?
---| fun(name: "changes_revert", payload: claudecode.notice.changes_revert): boolean?
---| fun(name: "changes_rewind", payload: claudecode.notice.changes_rewind): boolean?
---| fun(name: "buffer_saved", payload: claudecode.notice.buffer_saved): boolean?
---| fun(name: "changes_stage", payload: claudecode.notice.changes_stage): boolean?
---| fun(name: "changes_typed", payload: claudecode.notice.changes_typed): boolean?
---| fun(name: "changes_undo", payload: claudecode.notice.changes_undo): boolean?
---| fun(name: "commented_file_missing", payload: claudecode.notice.commented_file_missing): boolean?
---| fun(name: "comments_sent", payload: claudecode.notice.comments_sent): boolean?
---| fun(name: "answer", payload: claudecode.notice.answer): boolean?
---| fun(name: "configure", payload: claudecode.notice.configure): boolean?
---| fun(name: "folders_changed", payload: claudecode.notice.folders_changed): boolean?
---| fun(name: "hello", payload: claudecode.notice.hello): boolean?
---| fun(name: "stop", payload: true): boolean?
---| fun(name: "files_decrypted", payload: claudecode.notice.files_decrypted): boolean?
---| fun(name: "prompt_drafted", payload: claudecode.notice.prompt_drafted): boolean?
---| fun(name: "holds_list", payload: true): boolean?
---| fun(name: "holds_release", payload: claudecode.notice.holds_release): boolean?
---| fun(name: "tools_registered", payload: claudecode.notice.tools_registered): boolean?
---| fun(name: "lasting_ended", payload: claudecode.notice.lasting_ended): boolean?
---| fun(name: "lasting_reserved", payload: claudecode.notice.lasting_reserved): boolean?
---| fun(name: "lasting_taken", payload: claudecode.notice.lasting_taken): boolean?
---| fun(name: "mention", payload: claudecode.notice.mention): boolean?
---| fun(name: "panel_branch_outdated", payload: true): boolean?
---| fun(name: "panel_closed", payload: claudecode.notice.panel_closed): boolean?
---| fun(name: "panel_edited", payload: claudecode.notice.panel_edited): boolean?
---| fun(name: "panel_judge", payload: claudecode.notice.panel_judge): boolean?
---| fun(name: "panel_open", payload: claudecode.notice.panel_open): boolean?
---| fun(name: "panel_undo", payload: claudecode.notice.panel_undo): boolean?
---| fun(name: "plan_approved", payload: claudecode.notice.plan_approved): boolean?
---| fun(name: "plan_denied", payload: claudecode.notice.plan_denied): boolean?
---| fun(name: "prompt_offered", payload: claudecode.notice.prompt_offered): boolean?
---| fun(name: "proposal_accepted", payload: claudecode.notice.proposal_accepted): boolean?
---| fun(name: "proposal_edited", payload: claudecode.notice.proposal_edited): boolean?
---| fun(name: "proposal_explained", payload: claudecode.notice.proposal_explained): boolean?
---| fun(name: "proposal_rejected", payload: claudecode.notice.proposal_rejected): boolean?
---| fun(name: "resume_chosen", payload: claudecode.notice.resume_chosen): boolean?
---| fun(name: "resume_named", payload: claudecode.notice.resume_named): boolean?
---| fun(name: "resume_wanted", payload: claudecode.notice.resume_wanted): boolean?
---| fun(name: "selection_changed", payload: claudecode.notice.selection_changed): boolean?
---| fun(name: "bridge_wanted", payload: true): boolean?
---| fun(name: "session_ended", payload: claudecode.notice.session_ended): boolean?
---| fun(name: "session_entitled", payload: claudecode.notice.session_entitled): boolean?
---| fun(name: "session_focused", payload: claudecode.notice.session_focused): boolean?
---| fun(name: "session_launched", payload: claudecode.notice.session_launched): boolean?
---| fun(name: "launch_prepared", payload: claudecode.notice.launch_prepared): boolean?
---| fun(name: "session_named", payload: claudecode.notice.session_named): boolean?
---| fun(name: "session_remembered", payload: claudecode.notice.session_remembered): boolean?
---| fun(name: "timeline_closed", payload: claudecode.notice.timeline_closed): boolean?
---| fun(name: "timeline_diff", payload: claudecode.notice.timeline_diff): boolean?
---| fun(name: "timeline_wanted", payload: claudecode.notice.timeline_wanted): boolean?
---| fun(name: "timeline_watch", payload: claudecode.notice.timeline_watch): boolean?
---| fun(name: "why_wanted", payload: claudecode.notice.why_wanted): boolean?
---| fun(name: "worktree_cancel", payload: claudecode.notice.worktree_cancel): boolean?
---| fun(name: "worktree_remove", payload: claudecode.notice.worktree_remove): boolean?
---| fun(name: "worktree_wanted", payload: claudecode.notice.worktree_wanted): boolean?
