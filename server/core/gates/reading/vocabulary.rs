//! Words that cast doubt. They choose a held clause's class and narrow what may fill a slot.
//! Finding one never makes a condition.

use std::collections::BTreeSet;
use std::sync::OnceLock;

pub struct Vocabulary {
    text: &'static str,
    words: OnceLock<BTreeSet<&'static str>>,
}

impl Vocabulary {
    const fn of(text: &'static str) -> Self {
        Self { text, words: OnceLock::new() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.get_or_init(|| self.text.split_whitespace().collect()).contains(word)
    }

    /// Also looks at the parts of "security-review".
    pub fn has_part_of(&self, word: &str) -> bool {
        self.has(word) || word.split(['-', '_', '/']).any(|part| self.has(part))
    }
}

/// Something that only a person can give.
pub static JUDGEMENT: Vocabulary = Vocabulary::of(
    "review reviews reviewed reviewing re-review approval approvals approve approves approved
    approving sign-off signoff sign signs signed signature lgtm ack acks ok okay okays go-ahead
    greenlight green-light blessing permission consent authorization authorisation authorize
    authorizes clearance decision decisions decide decides decided deciding feedback input opinion
    thoughts verdict judgement judgment reply replies replied respond responds response answer
    answers confirm confirms confirmed confirmation agree agrees agreed agreement consensus
    discussion discuss meeting call vote comment comments clarification clarify guidance direction
    says happy satisfied accepts acceptance objections triage audit manual manually hear thumbs",
);

pub static PEOPLE: Vocabulary = Vocabulary::of(
    "maintainer maintainers reviewer reviewers human humans person people someone somebody anyone
    operator owner owners admin admins manager lead team teams legal customer customers
    vendor stakeholder stakeholders user users contributor contributors author authors designer qa
    me us you him her them he she they we i others everyone nobody myself",
);

/// With one of these, the other parts of a sentence need not all hold.
pub static ALTERNATIVES: Vocabulary = Vocabulary::of(
    "or and/or either neither nor unless whichever otherwise else except instead if alternatively |",
);

pub static NEGATIONS: Vocabulary = Vocabulary::of(
    "not no never none without cannot can't don't doesn't isn't aren't hasn't haven't won't
    unmerged",
);

/// Who may merge, which is not the fact of a merge.
pub static MERGE_RIGHTS: Vocabulary = Vocabulary::of(
    "self-merge self-merged self-merging selfmerge auto-merge auto-merged auto-merging automerge
    eligible eligibility mergeable",
);

/// Times that mean something else on the day that they are read.
pub static RELATIVE_TIMES: Vocabulary = Vocabulary::of(
    "today tomorrow tonight yesterday now later soon next hour hours day days week weeks weekend
    month months quarter year sprint morning afternoon evening night noon midnight lunch eod eow eom
    eoy cob asap end deadline q1 q2 q3 q4 monday tuesday wednesday thursday friday saturday sunday
    mon tue wed thu fri sat sun january february march april may june july august september october
    november december jan feb mar apr jun jul aug sep sept oct nov dec end-of-day end-of-week
    mid-week month-end",
);

/// Words that turn a label into a statement or a demand.
pub static CLAUSAL: Vocabulary = Vocabulary::of(
    "the a an and plus also too then but yet only first still again after before until till once when while
    whenever since because so as by with in on at from to upon following per via is are was were be
    been being has have had get gets got do does did will would must should shall might can could
    need needs needing require requires requiring want wants wait waits waiting await awaits
    awaiting pending depends depending dependent blocks blocking blocker assuming given subject
    maybe perhaps probably possibly ideally preferably hopefully both all any each every another
    other additional separate second further companion matching corresponding its their his my our
    your this that these those it which who done ready complete completes live green red up out
    available stable healthy merges land lands landing pass passes passing fails failing ships
    works finishes sent built run verify check ensure ask ping tell todo tbd prod production staging
    safe good free able time chance attempt plan right rights access failure refusal
    unable forgot refuses refuse how whether order way reason request option ability authority",
);

/// "restart server" is something to do, though it ends as a label does.
pub static ORDERS: Vocabulary = Vocabulary::of(
    "deploy redeploy release publish ship tag cut restart reboot reload rebuild reinstall install
    rerun re-run retest test validate monitor watch observe update upgrade bump refresh regenerate
    rotate renew reset migrate backfill backport sync rebase pull push apply enable disable flip
    configure provision notify email announce await obtain write finish resolve close merge revert
    rollback roll try see read inspect measure",
);
