#!/usr/bin/env perl
# Takes the place of Moses' mert-moses.pl. This script owns the command line, so that options are spelled as
# Getopt::Long users know them, and then becomes the loop in mert/loop/.

use strict;
use warnings;

use Cwd qw(abs_path);
use Getopt::Long qw(GetOptions);

my $COMMAND = 'mert-moses.multi.pl';

my @OPTIONS = qw(
    input=s refs=s decoder=s config=s working-dir=s
    sctype|sc-config=s scconfig=s shortest average closest nocase nonorm
    nbest=i decoder-flags=s inputtype=i transform-decoded-file=s use-config-weights-for-first-run
    filter-phrase-table! filtercmd=s filterfile=s rootdir=s mertdir=s
    continue skip-decoder schedule=s maximum-iterations=i minimum-iterations=i return-best-dev predictable-seeds threads=s verbose
    jobs=i launcher=s queue-flags=s cache-model=s scheduler=s
    random-restarts=i random-directions number-of-random-directions=i historic-bests historic-interpolation=f
    prev-aggregate-nbestlist=i activate-features=s range=s
    steady validated pairwise-ranked pro-starting-point batch-mira hg-mira lexical
    mertargs=s mertmertargs=s extractorargs=s proargs=s batch-mira-args=s
);

my %NOT_OFFERED = (
    'multi-moses' => 'use --jobs N, which decodes N parts of the input at once',
    (map { $_ => 'use --jobs N with --queue-flags, or with a --launcher of your own' }
        qw(qsubwrapper=s mosesparallelcmd=s old-sge)),
    (map { $_ => q(it needs Moses' mert-moses.pl) } qw(promix-training=s promix-table=s lattice-samples=i spe-symal=s)),
    'lambdas=s' => q(set the start weights in CONFIG, and their ranges with --range),
);

sub refuse {
    my ($cause) = @_;
    # Moses' experiment manager knows a failed step by this word.
    print STDERR "ERROR: the tuning did not start\n$COMMAND: $cause\n";
    exit 1;
}

# Returns the options in the order given, each as "name=value".
sub parse_command_line {
    my (@words, %given, @complaints);
    my $note = sub { my ($name, $value) = @_; push @words, "$name=$value"; $given{$name} = $value };
    my @handlers = (help => sub { print <DATA>; exit 0 }, map { $_ => $note } @OPTIONS);
    for my $option (keys %NOT_OFFERED) {
        push @handlers, $option => sub { refuse("--$_[0] is not offered: $NOT_OFFERED{$option}") };
    }
    local $SIG{__WARN__} = sub { push @complaints, lcfirst($_[0] =~ s/\s+\z//r) };
    GetOptions(@handlers) or refuse("$complaints[0]; see $COMMAND --help");

    my @required = qw(input refs decoder config);
    if (@ARGV == @required) {
        $note->($_, shift @ARGV) for @required;
    }
    if (@ARGV || grep { !length $given{$_} } @required) {
        refuse("expected INPUT REFS DECODER CONFIG" . (@ARGV ? ", not: @ARGV" : '') . "; see $COMMAND --help");
    }
    return @words;
}

# The command whose first line names the right Python: installed beside this script, in the checkout, or on the PATH.
sub find_multimert {
    my $here = abs_path($0) =~ s{/[^/]*\z}{}r;
    my ($found) = grep { -f && -x } map { "$_/multimert" } $here, "$here/../.venv/bin", split /:/, $ENV{PATH} // '';
    return $found // refuse('found no multimert command; run `make` in the checkout, or `pip install` it');
}

my @words     = parse_command_line();
my $multimert = find_multimert();
exec {$multimert} $multimert, $COMMAND, @words or refuse("cannot start $multimert: $!");

__DATA__
usage: mert-moses.multi.pl INPUT REFS DECODER CONFIG [options]

Tunes the decoder's weights on INPUT, and writes them to moses.ini in the working directory.
REFS is a file, or the prefix of REFS0, REFS1, ... or of REFS.ref0, REFS.ref1, ...
The four may also be given as --input, --refs, --decoder and --config. Defaults are in brackets.

Objective
  --sctype=BLEU:2,TER:1             the metrics and their weights (BLEU); also spelled --sc-config
  --scconfig=KEY:VALUE,...          their settings
  --shortest, --average, --closest  BLEU's reference length (closest)
  --nocase                          ignore case
  --lexical                         also learn which words the references prefer, as a small language model

Run
  --working-dir=DIR                 the folder for the run's files (mert-work)
  --continue                        go on with the run in that folder
  --skip-decoder                    use the list that is there for the next iteration
  --schedule=graph|careful|moses    careful steps only as far as the lists reach, stops once decoding will not pay,
                                    and returns weights that decoded well; graph does so on Moses' search graphs,
                                    with fewer decodings; moses is Moses' own rule (graph where it can, or careful)
  --maximum-iterations=N            decode at most this often (25; 0 for no limit)
  --minimum-iterations=N            do not stop sooner; with --continue, this takes up a run that stopped by itself
  --return-best-dev                 keep the weights that decoded best, under any schedule
  --predictable-seeds               iteration N uses the seed 1000 N
  --threads=N|all                   for extraction and optimisation (the cores, at most 8)

Decoder
  --nbest=N                         the size of each sentence's list (100)
  --jobs=N                          decode N parts of INPUT at once, each by its own decoder
  --launcher='COMMAND'              run each part on a grid through this prefix, such as 'srun -n1 --mem=8G'
  --queue-flags='FLAGS'             with --jobs: run each part as a qsub job with these flags
  --scheduler=ADDRESS               decode those parts on this Dask cluster
  --decoder-flags='FLAGS'           also written to moses.ini
  --inputtype=N                     0 text, 1 confusion networks, 2 lattices, 3 trees (as in FLAGS or CONFIG)
  --use-config-weights-for-first-run
  --transform-decoded-file=HOW      bpe, or a command that rewrites each list
  --no-filter-phrase-table          do not filter the model for INPUT first
  --filtercmd='COMMAND'             the model's filter (training/filter-model-given-input.pl under --rootdir)
  --filterfile=FILE                 filter for this text instead of INPUT
  --rootdir=DIR                     Moses' scripts ($SCRIPTS_ROOTDIR, or scripts/ beside the decoder's folder)

Optimiser
  --steady                          average the better half of MERT's restarts, so that the seed matters less
  --validated                       tune by minimum risk, with a pull towards the start weights
  --batch-mira, --hg-mira           batch MIRA instead of MERT
  --pairwise-ranked                 PRO instead of MERT
  --pro-starting-point              PRO, then MERT from there
  --random-restarts=N               MERT's random restarts (20; 60 with --steady)
  --range=NAME:MIN..MAX[,MIN..MAX]  where restarts draw a feature's weights (0..1); may be repeated
  --random-directions               search only along random directions
  --number-of-random-directions=N   random directions to search in each round (0, or 50 with --random-directions)
  --historic-bests                  also start from the earlier iterations' weights
  --historic-interpolation=SHARE    from iteration 4, mix this share of the new weights with the last
  --prev-aggregate-nbestlist=N      use only N earlier lists (-1, all)
  --activate-features=LM0_0,...     tune only these weights
  --mertargs, --mertmertargs, --extractorargs, --proargs, --batch-mira-args='ARGUMENTS'
                                    options for mert, extractor, pro and kbmira

--mertdir, --cache-model, --nonorm and --verbose are accepted, with no effect.

Example:
  mert-moses.multi.pl dev.fr dev.ref moses/bin/moses moses.ini --sctype=BLEU:2,TER:1
