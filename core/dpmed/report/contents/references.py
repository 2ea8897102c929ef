"""The works that a report may cite."""

import re
from collections.abc import Iterator

from dpmed.report.document import Paragraph

# By the citation as it stands in the text, less its year.
REFERENCES = {
    "Aalen and Johansen": "Aalen OO, Johansen S (1978). An empirical transition matrix for non-homogeneous Markov "
    "chains based on censored observations. Scandinavian Journal of Statistics 5, 141–150.",
    "Albert and Chib": "Albert JH, Chib S (1993). Bayesian analysis of binary and polychotomous response data. "
    "Journal of the American Statistical Association 88, 669–679.",
    "Avin et al.": "Avin C, Shpitser I, Pearl J (2005). Identifiability of path-specific effects. Proceedings of the "
    "Nineteenth International Joint Conference on Artificial Intelligence, 357–363.",
    "Bang and Robins": "Bang H, Robins JM (2005). Doubly robust estimation in missing data and causal inference "
    "models. Biometrics 61, 962–973.",
    "Bell and McCaffrey": "Bell RM, McCaffrey DF (2002). Bias reduction in standard errors for linear regression with "
    "multi-stage samples. Survey Methodology 28, 169–181.",
    "Daniels et al.": "Daniels MJ, Roy JA, Kim C, Hogan JW, Perri MG (2012). Bayesian inference for the causal effect "
    "of mediation. Biometrics 68, 1028–1036, and its supplementary materials.",
    "Ferguson": "Ferguson TS (1973). A Bayesian analysis of some nonparametric problems. Annals of Statistics 1, "
    "209–230.",
    "Imai et al.": "Imai K, Keele L, Tingley D (2010). A general approach to causal mediation analysis. Psychological "
    "Methods 15, 309–334.",
    "Imai, Keele and Yamamoto": "Imai K, Keele L, Yamamoto T (2010). Identification, "
    "inference and sensitivity analysis "
    "for causal mediation effects. Statistical Science 25, 51–71.",
    "Johnson and Neyman": "Johnson PO, Neyman J (1936). Tests of certain linear hypotheses and their application to "
    "some educational problems. Statistical Research Memoirs 1, 57–93.",
    "Kaplan and Meier": "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. Journal of "
    "the American Statistical Association 53, 457–481.",
    "Kruschke": "Kruschke JK (2021). Bayesian analysis reporting guidelines. Nature Human Behaviour 5, 1282–1291.",
    "Lee et al.": "Lee H, Cashin AG, Lamb SE, et al. (2021). A guideline for reporting mediation analyses of "
    "randomized trials and observational studies: the AGReMA statement. JAMA 326, 1045–1056.",
    "McCullagh": "McCullagh P (1980). Regression models for ordinal data. Journal of the Royal Statistical Society, "
    "Series B 42, 109–142.",
    "Mitchell and Beauchamp": "Mitchell TJ, Beauchamp JJ (1988). Bayesian variable selection in linear regression. "
    "Journal of the American Statistical Association 83, 1023–1032.",
    "Mundlak": "Mundlak Y (1978). On the pooling of time series and cross section data. Econometrica 46, 69–85.",
    "Pearl": "Pearl J (2001). Direct and indirect effects. Proceedings of the Seventeenth Conference on Uncertainty "
    "in Artificial Intelligence, 411–420.",
    "Petrone": "Petrone S (1999). Random Bernstein polynomials. Scandinavian Journal of Statistics 26, 373–393.",
    "Robins and Greenland": "Robins JM, Greenland S (1992). Identifiability and exchangeability for direct and "
    "indirect effects. Epidemiology 3, 143–155.",
    "Royston and Parmar": "Royston P, Parmar MKB (2013). Restricted mean survival time: an alternative to the hazard "
    "ratio for the design and analysis of randomized trials with a time-to-event outcome. BMC Medical Research "
    "Methodology 13, 152.",
    "Rubin": "Rubin DB (1981). The Bayesian bootstrap. Annals of Statistics 9, 130–134.",
    "Tsiatis et al.": "Tsiatis AA, Davidian M, Zhang M, Lu X (2008). Covariate adjustment for two-sample treatment "
    "comparisons in randomized clinical trials: a principled yet flexible approach. Statistics in Medicine 27, "
    "4658–4677.",
    "VanderWeele": "VanderWeele TJ (2014). A unification of mediation and interaction: a 4-way decomposition. "
    "Epidemiology 25, 749–761.",
    "VanderWeele and Ding": "VanderWeele TJ, Ding P (2017). Sensitivity analysis in observational research: "
    "introducing the E-value. Annals of Internal Medicine 167, 268–274.",
    "VanderWeele and Vansteelandt": "VanderWeele TJ, Vansteelandt S (2014). Mediation analysis with multiple "
    "mediators. Epidemiologic Methods 2, 95–115.",
    "VanderWeele et al.": "VanderWeele TJ, Hong G, Jones SM, Brown JL (2013). Mediation and spillover effects in "
    "group-randomized trials: a case study of the 4Rs educational intervention. Journal of the American Statistical "
    "Association 108, 469–482.",
    "Vansteelandt and Daniel": "Vansteelandt S, Daniel RM (2017). Interventional effects for mediation analysis with "
    "multiple mediators. Epidemiology 28, 258–265.",
    "Vehtari et al.": "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). Rank-normalization, folding, "
    "and localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis 16, 667–718.",
}


def cited(text: str) -> Iterator[Paragraph]:
    """The references that this text cites."""
    for authors, reference in REFERENCES.items():
        if re.search(rf"{re.escape(authors)}(, | \()\d{{4}}", text):
            yield Paragraph(reference, "reference")
