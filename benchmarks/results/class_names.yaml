# The categories of each set, as its authors call them. Where the files hold only numbers, a model read samples to match them.
twitter: &polarity {"0": negative, "1": positive}
twitter-clean: *polarity
mr: *polarity
snippets:
  "0": education, science
  "1": culture, arts, entertainment
  "2": business
  "3": computers
  "4": politics, society
  "5": sports
  "6": health
  "7": engineering
ohsumed:  # the disease categories of MeSH
  C01: Bacterial Infections and Mycoses
  C02: Virus Diseases
  C03: Parasitic Diseases
  C04: Neoplasms
  C05: Musculoskeletal Diseases
  C06: Digestive System Diseases
  C07: Stomatognathic Diseases
  C08: Respiratory Tract Diseases
  C09: Otorhinolaryngologic Diseases
  C10: Nervous System Diseases
  C11: Eye Diseases
  C12: Urologic and Male Genital Diseases
  C13: Female Genital Diseases and Pregnancy Complications
  C14: Cardiovascular Diseases
  C15: Hemic and Lymphatic Diseases
  C16: Neonatal Diseases and Abnormalities
  C17: Skin and Connective Tissue Diseases
  C18: Nutritional and Metabolic Diseases
  C19: Endocrine Diseases
  C20: Immunologic Diseases
  C21: Disorders of Environmental Origin
  C22: Animal Diseases
  C23: Pathological Conditions, Signs and Symptoms
tagmynews:
  business: business
  entertainment: entertainment
  health: health
  sci_tech: science and technology
  sport: sport
  us: U.S.
  world: world
