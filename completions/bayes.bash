# Written by `bayes completion bash`; do not edit.
_bayes() {
    local word=${COMP_WORDS[COMP_CWORD]} offer=
    case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD-1]} $word" in
        'ab '*' -'*) offer='--success --trials --fail --success-label --success-column --trials-column --fail-column --total --exposure --exposure-column --sample-mean --sample-sd --sd --var --precision --column --header --no-header --delimiter --decimal --skip --encoding --by --n --names --model --prior --minimize --level --format --json --get --digits --no-plot --help' ;;
        'ab --model '*) offer='beta poisson normal' ;;
        'ab --format '*) offer='text json csv markdown latex' ;;
        'bandit '*' -'*) offer='--success --trials --fail --success-label --success-column --trials-column --fail-column --column --header --no-header --delimiter --decimal --skip --encoding --by --names --policy --discount --window --prior --seed --level --format --json --get --digits --no-plot --help' ;;
        'bandit --policy '*) offer='thompson ucb' ;;
        'bandit --format '*) offer='text json csv markdown latex' ;;
        'batch '*' -'*) offer='--format --json --digits --no-plot --help' ;;
        'batch --format '*) offer='text json markdown latex' ;;
        'beta '*' -'*) offer='--success --fail --trials --success-label --success-column --trials-column --fail-column --prior --prior-weights --prior-from --prior-mean --prior-sd --prior-var --prior-precision --prior-quantiles --prior-mode --prior-strength --above --below --at-least --at-most --exactly --between --quantile --level --explain --check --predict --null --column --header --no-header --delimiter --decimal --skip --encoding --by --sequential --data --format --json --get --digits --no-plot --help' ;;
        'beta --format '*) offer='text json csv markdown latex' ;;
        'changepoint '*' -'*) offer='--column --header --no-header --delimiter --decimal --skip --encoding --draws --chains --warmup --seed --save-draws --time-column --data --changes --max-changes --family --shape --prior --level --save-loglik --format --json --get --digits --no-plot --help' ;;
        'changepoint --family '*) offer='auto normal poisson negbin bernoulli' ;;
        'changepoint --shape '*) offer='step sigmoid' ;;
        'changepoint --format '*) offer='text json csv markdown latex' ;;
        'compare '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --criterion --names --r-eff --transpose --format --json --get --digits --no-plot --help' ;;
        'compare --criterion '*) offer='loo waic' ;;
        'compare --format '*) offer='text json csv markdown latex' ;;
        'completion '*' -'*) offer='--help' ;;
        'completion completion '*) offer='bash zsh fish' ;;
        'diagnose '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --warmup --level --format --json --get --digits --no-plot --help' ;;
        'diagnose --format '*) offer='text json csv markdown latex' ;;
        'dirichlet '*' -'*) offer='--prior --prior-weights --prior-from --above --below --at-least --at-most --exactly --between --quantile --level --explain --check --predict --null --column --header --no-header --delimiter --decimal --skip --encoding --by --sequential --counts --data --names --count-column --format --json --get --digits --no-plot --help' ;;
        'dirichlet --format '*) offer='text json csv markdown latex' ;;
        'dist '*' -'*) offer='--above --below --at-least --at-most --exactly --between --quantile --level --sd --var --precision --format --json --get --digits --no-plot --help' ;;
        'dist --format '*) offer='text json csv markdown latex' ;;
        'dist dist '*) offer='beta gamma inverse-gamma normal student-t binomial poisson beta-binomial negative-binomial exponential dirichlet' ;;
        'em-step '*' -'*) offer='--column --header --no-header --delimiter --decimal --skip --encoding --explain --check --weights --means --sds --vars --precisions --data --steps --format --json --get --digits --no-plot --help' ;;
        'em-step --format '*) offer='text json csv markdown latex' ;;
        'exponential '*' -'*) offer='--prior --prior-weights --prior-from --prior-mean --prior-sd --prior-var --prior-precision --prior-quantiles --prior-shape --prior-rate --prior-scale --above --below --at-least --at-most --exactly --between --quantile --level --explain --check --predict --null --column --header --no-header --delimiter --decimal --skip --encoding --by --sequential --data --total --n --format --json --get --digits --no-plot --help' ;;
        'exponential --format '*) offer='text json csv markdown latex' ;;
        'gamma '*' -'*) offer='--prior --prior-weights --prior-from --prior-mean --prior-sd --prior-var --prior-precision --prior-quantiles --prior-shape --prior-rate --prior-scale --above --below --at-least --at-most --exactly --between --quantile --level --explain --check --predict --null --column --header --no-header --delimiter --decimal --skip --encoding --by --sequential --mean --data --n --sum-squares --of --format --json --get --digits --no-plot --help' ;;
        'gamma --of '*) offer='variance sd precision' ;;
        'gamma --format '*) offer='text json csv markdown latex' ;;
        'gp '*' -'*) offer='--kernel --lengthscale --amplitude --period --noise --mean --header --no-header --delimiter --decimal --skip --encoding --x --y --at --level --inducing --format --json --get --digits --no-plot --help' ;;
        'gp --kernel '*) offer='rbf matern12 matern32 matern52 periodic' ;;
        'gp --format '*) offer='text json csv markdown latex' ;;
        'hier '*' -'*) offer='--success --trials --fail --total --exposure --estimate --se --names --success-column --trials-column --fail-column --column --exposure-column --estimate-column --se-column --by --header --no-header --delimiter --decimal --skip --encoding --mu-prior --tau-prior --level --explain --seed --format --json --get --digits --no-plot --help' ;;
        'hier --format '*) offer='text json csv markdown latex' ;;
        'irt-fit '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --draws --chains --warmup --seed --save-draws --id-column --model --method --difficulty-prior --discrimination-prior --level --save-loglik --save-abilities --format --json --get --digits --no-plot --help' ;;
        'irt-fit --model '*) offer='1pl 2pl 3pl rasch' ;;
        'irt-fit --method '*) offer='bayes mml' ;;
        'irt-fit --format '*) offer='text json csv markdown latex' ;;
        'irt-next '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --answered --scaling --format --json --get --digits --no-plot --help' ;;
        'irt-next --format '*) offer='text json csv markdown latex' ;;
        'irt-prob '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --explain --check --ability --responses --difficulty --discrimination --guess --scaling --format --json --get --digits --no-plot --help' ;;
        'irt-prob --format '*) offer='text json csv markdown latex' ;;
        'loo '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --transpose --r-eff --format --json --get --digits --no-plot --help' ;;
        'loo --format '*) offer='text json csv markdown latex' ;;
        'mcmc '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --target --log-target --init --bounds --draws --chains --warmup --seed --save-draws --log-lik --log-prior --method --step --save-loglik --level --explain --format --json --get --digits --no-plot --help' ;;
        'mcmc --method '*) offer='mh gibbs' ;;
        'mcmc --format '*) offer='text json csv markdown latex' ;;
        'mh-accept '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --target --log-target --explain --check --current --proposed --current-x --proposed-x --q-forward --q-reverse --log --u --format --json --get --digits --no-plot --help' ;;
        'mh-accept --format '*) offer='text json csv markdown latex' ;;
        'mixture '*' -'*) offer='--column --header --no-header --delimiter --decimal --skip --encoding --draws --chains --warmup --seed --save-draws --data --components --max-components --family --df --method --level --save-loglik --save-labels --format --json --get --digits --no-plot --help' ;;
        'mixture --family '*) offer='normal t' ;;
        'mixture --method '*) offer='em gibbs' ;;
        'mixture --format '*) offer='text json csv markdown latex' ;;
        'normal '*' -'*) offer='--sd --var --precision --sample-mean --sample-sd --prior --prior-weights --prior-from --prior-mean --prior-sd --prior-var --prior-precision --prior-quantiles --above --below --at-least --at-most --exactly --between --quantile --level --explain --check --predict --null --column --header --no-header --delimiter --decimal --skip --encoding --by --sequential --data --n --of --format --json --get --digits --no-plot --help' ;;
        'normal --of '*) offer='variance sd precision' ;;
        'normal --format '*) offer='text json csv markdown latex' ;;
        'optimize '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --bounds --y --minimize --acquisition --noise --objective --steps --seed --format --json --get --digits --no-plot --help' ;;
        'optimize --acquisition '*) offer='ei ucb thompson' ;;
        'optimize --format '*) offer='text json csv markdown latex' ;;
        'poisson '*' -'*) offer='--total --exposure --exposure-column --prior --prior-weights --prior-from --prior-mean --prior-sd --prior-var --prior-precision --prior-quantiles --prior-shape --prior-rate --prior-scale --above --below --at-least --at-most --exactly --between --quantile --level --explain --check --predict --null --column --header --no-header --delimiter --decimal --skip --encoding --by --sequential --data --n --format --json --get --digits --no-plot --help' ;;
        'poisson --format '*) offer='text json csv markdown latex' ;;
        'practice '*' -'*) offer='--count --seed --answers --format --json --get --digits --no-plot --help' ;;
        'practice --format '*) offer='text json csv markdown latex' ;;
        'practice practice '*) offer='beta normal gamma poisson exponential dirichlet rule em-step mh-accept irt-prob waic' ;;
        'regress '*' -'*) offer='--y --x --family --exposure-column --success-label --standardize --missing --coef-prior --coef-scale --loo --kfold --select --draws --chains --warmup --seed --save-draws --header --no-header --delimiter --decimal --skip --encoding --predict-from --level --save-loglik --format --json --get --digits --no-plot --help' ;;
        'regress --family '*) offer='normal logistic poisson negbin' ;;
        'regress --missing '*) offer='drop impute' ;;
        'regress --coef-prior '*) offer='normal flat laplace horseshoe' ;;
        'regress --format '*) offer='text json csv markdown latex' ;;
        'rule '*' -'*) offer='--prevalence --sensitivity --specificity --values --model --n --success --fail --trials --success-label --success-column --trials-column --fail-column --total --exposure --exposure-column --sd --var --precision --sample-mean --sample-sd --column --header --no-header --delimiter --decimal --skip --encoding --sequential --explain --check --prior --names --likelihood --next --data --format --json --get --digits --no-plot --help' ;;
        'rule --model '*) offer='coin poisson normal' ;;
        'rule --format '*) offer='text json csv markdown latex' ;;
        'waic '*' -'*) offer='--header --no-header --delimiter --decimal --skip --encoding --explain --check --transpose --draw --format --json --get --digits --no-plot --help' ;;
        'waic --format '*) offer='text json csv markdown latex' ;;
    esac
    ((COMP_CWORD == 1)) && offer='ab bandit batch beta changepoint compare completion diagnose dirichlet dist em-step exponential gamma gp hier irt-fit irt-next irt-prob loo mcmc mh-accept mixture normal optimize poisson practice regress rule waic --help --version'
    COMPREPLY=($(compgen -W "$offer" -- "$word"))
}
complete -o default -F _bayes bayes
