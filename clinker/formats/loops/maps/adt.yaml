# HL7 v2 ADT: admissions, transfers, discharges and changes to a patient.
# `date?` and `date_time?` are null where HL7 gives less than a day, such as a year alone.
MSH[ADT] as messages:
  control_id: MSH-10
  event: MSH-9.2
  sent: MSH-7.1 date_time?                # in UTC if it has an offset
  sending_application: MSH-3.1
  sending_facility: MSH-4.1
  recorded: EVN-2.1 date_time?
  occurred: EVN-6.1 date_time?
  PID as patients:                        # a swap, link or merge may have several
    patient_id: PID-3.1 first             # the first of several, whatever its type
    mrn: PID[3.5=MR]-3.1 first
    last_name: PID-5.1 first
    first_name: PID-5.2 first
    born: PID-7.1 date?
    sex: PID-8.1
    state: PID-11.4 first
    zip: PID-11.5 first
    account_number: PID-18.1
    died: PID-29.1 date_time?
    merged_ids: MRG-1.1 list              # the identifiers that a merge retires
    patient_class: PV1-2.1                # I inpatient, O outpatient, E emergency
    ward: PV1-3.1
    room: PV1-3.2
    bed: PV1-3.3
    attending_id: PV1-7.1 first
    visit_number: PV1-19.1 first
    disposition: PV1-36.1
    admitted: PV1-44.1 date_time?
    discharged: PV1-45.1 date_time? first
    each NK1 as contacts:
      contact_last_name: NK1-2.1 first
      contact_first_name: NK1-2.2 first
      contact_relationship: NK1-3.1
      contact_phone: NK1-5.1 first
    each OBX as observations:
      code: OBX-3.1
      name: OBX-3.2
      value: OBX-5 list
      unit: OBX-6.1
    each AL1 as allergies:
      allergen_code: AL1-3.1
      allergen: AL1-3.2
      severity: AL1-4.1
    each DG1 as diagnoses:
      diagnosis: DG1-3.1
      diagnosis_name: DG1-3.2
      diagnosis_type: DG1-6.1             # A admitting, W working, F final
    each PR1 as procedures:
      procedure: PR1-3.1
      performed: PR1-5.1 date_time?
    each IN1 as insurances:
      plan_id: IN1-2.1
      insurer_id: IN1-3.1 first
      insurer_name: IN1-4.1 first
      group_number: IN1-8
      policy_number: IN1-36
