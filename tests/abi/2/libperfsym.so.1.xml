<abi-corpus version='2.1' soname='libperfsym.so.1'>
  <elf-function-symbols>
    <elf-symbol name='perfsym_last_errno' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_last_error' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_on_signal' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_options_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_options_new' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_options_set' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_field' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_next' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_open' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_space' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_recording_warning' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_add_kernel' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_clear' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_copy' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_file' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_map' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_mapping' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_new' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_resolve' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_set_pid' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_space_unwind' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_stack_end' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_stack_frame' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_stack_free' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_stack_size' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_tables_free' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_tables_name' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_tables_open' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_tables_stream' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_tables_value' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_tables_warning' version='PERFSYM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='perfsym_version' version='PERFSYM_1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='build/src/CMakeFiles/perfsym_interface.dir/Unity/unity_api_c_cxx.cxx' language='LANG_C_plus_plus_14'>
    <type-decl name='bool' size-in-bits='8' id='type-id-1'/>
    <type-decl name='char' size-in-bits='8' id='type-id-2'/>
    <type-decl name='double' size-in-bits='64' id='type-id-3'/>
    <enum-decl name='perfsym_kind' id='type-id-4'>
      <underlying-type type-id='type-id-5'/>
      <enumerator name='PERFSYM_NULL' value='0'/>
      <enumerator name='PERFSYM_SIGNED' value='1'/>
      <enumerator name='PERFSYM_UNSIGNED' value='2'/>
      <enumerator name='PERFSYM_TEXT' value='3'/>
      <enumerator name='PERFSYM_BYTES' value='4'/>
    </enum-decl>
    <enum-decl name='perfsym_status' id='type-id-6'>
      <underlying-type type-id='type-id-5'/>
      <enumerator name='PERFSYM_OK' value='0'/>
      <enumerator name='PERFSYM_ERROR_ARGUMENT' value='1'/>
      <enumerator name='PERFSYM_ERROR_SYSTEM' value='2'/>
      <enumerator name='PERFSYM_ERROR_FORMAT' value='3'/>
      <enumerator name='PERFSYM_ERROR_MEMORY' value='4'/>
      <enumerator name='PERFSYM_ERROR_INTERRUPTED' value='5'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='type-id-7'/>
    <type-decl name='int' size-in-bits='32' id='type-id-8'/>
    <type-decl name='long double' size-in-bits='128' id='type-id-9'/>
    <type-decl name='long int' size-in-bits='64' id='type-id-10'/>
    <type-decl name='long long int' size-in-bits='64' id='type-id-11'/>
    <class-decl name='perfsym_branch' size-in-bits='192' is-struct='yes' visibility='default' id='type-id-12'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='from' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='to' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cycles' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='mispredicted' type-id='type-id-15' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='perfsym_frame' size-in-bits='640' is-struct='yes' visibility='default' id='type-id-16'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ip' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='vaddr' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dso' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='sym' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reason' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='has_vaddr' type-id='type-id-15' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='424'>
        <var-decl name='inlined' type-id='type-id-15' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='id' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='build_id' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='found_by' type-id='type-id-17' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='perfsym_mapping' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-18'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='start' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='path' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bias' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='has_bias' type-id='type-id-15' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='has_code' type-id='type-id-15' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='perfsym_register' size-in-bits='128' is-struct='yes' visibility='default' id='type-id-19'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='number' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='type-id-13' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='perfsym_sample' size-in-bits='896' is-struct='yes' visibility='default' id='type-id-20'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pid' type-id='type-id-21' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='tid' type-id='type-id-21' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cpu' type-id='type-id-21' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='time' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='period' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='comm' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='event' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='stack_id' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='state' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='data_address' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='weight' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='space_version' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='branches' type-id='type-id-22' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='branch_count' type-id='type-id-23' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='perfsym_value' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-24'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='size' type-id='type-id-23' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='number' type-id='type-id-25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='kind' type-id='type-id-26' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='_Atomic_word' type-id='type-id-8' id='type-id-27'/>
    <typedef-decl name='__int32_t' type-id='type-id-8' id='type-id-28'/>
    <typedef-decl name='__int64_t' type-id='type-id-10' id='type-id-29'/>
    <typedef-decl name='__uint32_t' type-id='type-id-30' id='type-id-31'/>
    <typedef-decl name='__uint64_t' type-id='type-id-32' id='type-id-33'/>
    <typedef-decl name='__uint8_t' type-id='type-id-34' id='type-id-35'/>
    <typedef-decl name='int32_t' type-id='type-id-28' id='type-id-21'/>
    <typedef-decl name='int64_t' type-id='type-id-29' id='type-id-25'/>
    <typedef-decl name='perfsym_branch' type-id='type-id-12' id='type-id-36'/>
    <typedef-decl name='perfsym_frame' type-id='type-id-16' id='type-id-37'/>
    <typedef-decl name='perfsym_kind' type-id='type-id-4' id='type-id-26'/>
    <typedef-decl name='perfsym_mapping' type-id='type-id-18' id='type-id-38'/>
    <typedef-decl name='perfsym_register' type-id='type-id-19' id='type-id-39'/>
    <typedef-decl name='perfsym_sample' type-id='type-id-20' id='type-id-40'/>
    <typedef-decl name='perfsym_status' type-id='type-id-6' id='type-id-41'/>
    <typedef-decl name='perfsym_value' type-id='type-id-24' id='type-id-42'/>
    <typedef-decl name='size_t' type-id='type-id-32' id='type-id-23'/>
    <typedef-decl name='uint32_t' type-id='type-id-31' id='type-id-14'/>
    <typedef-decl name='uint64_t' type-id='type-id-33' id='type-id-13'/>
    <typedef-decl name='uint8_t' type-id='type-id-35' id='type-id-15'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='type-id-5'/>
    <type-decl name='unsigned char' size-in-bits='8' id='type-id-34'/>
    <type-decl name='unsigned int' size-in-bits='32' id='type-id-30'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='type-id-32'/>
    <pointer-type-def type-id='type-id-43' size-in-bits='64' id='type-id-44'/>
    <pointer-type-def type-id='type-id-27' size-in-bits='64' id='type-id-45'/>
    <reference-type-def kind='rvalue' type-id='type-id-1' size-in-bits='64' id='type-id-46'/>
    <pointer-type-def type-id='type-id-2' size-in-bits='64' id='type-id-47'/>
    <qualified-type-def type-id='type-id-2' const='yes' id='type-id-48'/>
    <reference-type-def kind='lvalue' type-id='type-id-48' size-in-bits='64' id='type-id-49'/>
    <pointer-type-def type-id='type-id-48' size-in-bits='64' id='type-id-17'/>
    <qualified-type-def type-id='type-id-17' const='yes' id='type-id-50'/>
    <reference-type-def kind='lvalue' type-id='type-id-50' size-in-bits='64' id='type-id-51'/>
    <pointer-type-def type-id='type-id-50' size-in-bits='64' id='type-id-52'/>
    <qualified-type-def type-id='type-id-8' const='yes' id='type-id-53'/>
    <reference-type-def kind='lvalue' type-id='type-id-53' size-in-bits='64' id='type-id-54'/>
    <pointer-type-def type-id='type-id-53' size-in-bits='64' id='type-id-55'/>
    <qualified-type-def type-id='type-id-10' const='yes' id='type-id-56'/>
    <reference-type-def kind='lvalue' type-id='type-id-56' size-in-bits='64' id='type-id-57'/>
    <pointer-type-def type-id='type-id-56' size-in-bits='64' id='type-id-58'/>
    <qualified-type-def type-id='type-id-59' const='yes' id='type-id-60'/>
    <pointer-type-def type-id='type-id-60' size-in-bits='64' id='type-id-61'/>
    <reference-type-def kind='rvalue' type-id='type-id-61' size-in-bits='64' id='type-id-62'/>
    <qualified-type-def type-id='type-id-36' const='yes' id='type-id-63'/>
    <pointer-type-def type-id='type-id-63' size-in-bits='64' id='type-id-22'/>
    <qualified-type-def type-id='type-id-37' const='yes' id='type-id-64'/>
    <pointer-type-def type-id='type-id-64' size-in-bits='64' id='type-id-65'/>
    <qualified-type-def type-id='type-id-38' const='yes' id='type-id-66'/>
    <pointer-type-def type-id='type-id-66' size-in-bits='64' id='type-id-67'/>
    <pointer-type-def type-id='type-id-67' size-in-bits='64' id='type-id-68'/>
    <qualified-type-def type-id='type-id-19' const='yes' id='type-id-69'/>
    <qualified-type-def type-id='type-id-39' const='yes' id='type-id-70'/>
    <pointer-type-def type-id='type-id-69' size-in-bits='64' id='type-id-71'/>
    <pointer-type-def type-id='type-id-70' size-in-bits='64' id='type-id-72'/>
    <qualified-type-def type-id='type-id-40' const='yes' id='type-id-73'/>
    <pointer-type-def type-id='type-id-73' size-in-bits='64' id='type-id-74'/>
    <pointer-type-def type-id='type-id-74' size-in-bits='64' id='type-id-75'/>
    <qualified-type-def type-id='type-id-76' const='yes' id='type-id-77'/>
    <pointer-type-def type-id='type-id-77' size-in-bits='64' id='type-id-78'/>
    <qualified-type-def type-id='type-id-34' const='yes' id='type-id-79'/>
    <reference-type-def kind='lvalue' type-id='type-id-79' size-in-bits='64' id='type-id-80'/>
    <pointer-type-def type-id='type-id-79' size-in-bits='64' id='type-id-81'/>
    <qualified-type-def type-id='type-id-32' const='yes' id='type-id-82'/>
    <reference-type-def kind='lvalue' type-id='type-id-82' size-in-bits='64' id='type-id-83'/>
    <pointer-type-def type-id='type-id-84' size-in-bits='64' id='type-id-85'/>
    <pointer-type-def type-id='type-id-8' size-in-bits='64' id='type-id-86'/>
    <pointer-type-def type-id='type-id-10' size-in-bits='64' id='type-id-87'/>
    <qualified-type-def type-id='type-id-87' const='yes' id='type-id-88'/>
    <reference-type-def kind='lvalue' type-id='type-id-88' size-in-bits='64' id='type-id-89'/>
    <pointer-type-def type-id='type-id-90' size-in-bits='64' id='type-id-91'/>
    <reference-type-def kind='lvalue' type-id='type-id-91' size-in-bits='64' id='type-id-92'/>
    <pointer-type-def type-id='type-id-93' size-in-bits='64' id='type-id-94'/>
    <reference-type-def kind='lvalue' type-id='type-id-94' size-in-bits='64' id='type-id-95'/>
    <reference-type-def kind='rvalue' type-id='type-id-12' size-in-bits='64' id='type-id-96'/>
    <pointer-type-def type-id='type-id-12' size-in-bits='64' id='type-id-97'/>
    <pointer-type-def type-id='type-id-16' size-in-bits='64' id='type-id-98'/>
    <pointer-type-def type-id='type-id-18' size-in-bits='64' id='type-id-99'/>
    <pointer-type-def type-id='type-id-42' size-in-bits='64' id='type-id-100'/>
    <pointer-type-def type-id='type-id-101' size-in-bits='64' id='type-id-102'/>
    <pointer-type-def type-id='type-id-34' size-in-bits='64' id='type-id-103'/>
    <qualified-type-def type-id='type-id-103' const='yes' id='type-id-104'/>
    <reference-type-def kind='lvalue' type-id='type-id-104' size-in-bits='64' id='type-id-105'/>
    <pointer-type-def type-id='type-id-30' size-in-bits='64' id='type-id-106'/>
    <pointer-type-def type-id='type-id-32' size-in-bits='64' id='type-id-107'/>
    <pointer-type-def type-id='type-id-108' size-in-bits='64' id='type-id-109'/>
    <reference-type-def kind='lvalue' type-id='type-id-109' size-in-bits='64' id='type-id-110'/>
    <reference-type-def kind='rvalue' type-id='type-id-109' size-in-bits='64' id='type-id-111'/>
    <pointer-type-def type-id='type-id-109' size-in-bits='64' id='type-id-112'/>
    <qualified-type-def type-id='type-id-27' volatile='yes' id='type-id-113'/>
    <pointer-type-def type-id='type-id-113' size-in-bits='64' id='type-id-114'/>
    <class-decl name='ArrowArrayStream' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-43'/>
    <type-decl name='variadic parameter type' id='type-id-115'/>
    <type-decl name='void' id='type-id-108'/>
    <namespace-decl name='std'>
      <typedef-decl name='size_t' type-id='type-id-32' id='type-id-101'/>
      <namespace-decl name='__detail'>
        <typedef-decl name='__platform_wait_t' type-id='type-id-8' id='type-id-76'/>
      </namespace-decl>
    </namespace-decl>
    <function-decl name='perfsym_version' mangled-name='perfsym_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_version@@PERFSYM_1'>
      <return type-id='type-id-17'/>
    </function-decl>
    <function-decl name='perfsym_last_error' mangled-name='perfsym_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_last_error@@PERFSYM_1'>
      <return type-id='type-id-17'/>
    </function-decl>
    <function-decl name='perfsym_last_errno' mangled-name='perfsym_last_errno' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_last_errno@@PERFSYM_1.1'>
      <return type-id='type-id-8'/>
    </function-decl>
    <function-decl name='perfsym_on_signal' mangled-name='perfsym_on_signal' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_on_signal@@PERFSYM_1.1'>
      <parameter type-id='type-id-85' name='gives_up'/>
      <return type-id='type-id-108'/>
    </function-decl>
    <function-decl name='perfsym_options_new' mangled-name='perfsym_options_new' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_options_new@@PERFSYM_1'>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_options_set' mangled-name='perfsym_options_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_options_set@@PERFSYM_1'>
      <parameter type-id='type-id-17' name='name'/>
      <parameter type-id='type-id-17' name='value'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_options_free' mangled-name='perfsym_options_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_options_free@@PERFSYM_1'>
      <return type-id='type-id-108'/>
    </function-decl>
    <function-decl name='perfsym_stack_size' mangled-name='perfsym_stack_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_stack_size@@PERFSYM_1'>
      <return type-id='type-id-101'/>
    </function-decl>
    <function-decl name='perfsym_stack_frame' mangled-name='perfsym_stack_frame' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_stack_frame@@PERFSYM_1'>
      <parameter type-id='type-id-101' name='index'/>
      <return type-id='type-id-65'/>
    </function-decl>
    <function-decl name='perfsym_stack_end' mangled-name='perfsym_stack_end' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_stack_end@@PERFSYM_1'>
      <return type-id='type-id-17'/>
    </function-decl>
    <function-decl name='perfsym_stack_free' mangled-name='perfsym_stack_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_stack_free@@PERFSYM_1'>
      <return type-id='type-id-108'/>
    </function-decl>
    <function-decl name='perfsym_space_new' mangled-name='perfsym_space_new' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_new@@PERFSYM_1'>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_copy' mangled-name='perfsym_space_copy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_copy@@PERFSYM_1'>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_map' mangled-name='perfsym_space_map' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_map@@PERFSYM_1'>
      <parameter type-id='type-id-13' name='start'/>
      <parameter type-id='type-id-13' name='length'/>
      <parameter type-id='type-id-13' name='offset'/>
      <parameter type-id='type-id-17' name='path'/>
      <parameter type-id='type-id-17' name='build_id'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_set_pid' mangled-name='perfsym_space_set_pid' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_set_pid@@PERFSYM_1.1'>
      <parameter type-id='type-id-21' name='pid'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_add_kernel' mangled-name='perfsym_space_add_kernel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_add_kernel@@PERFSYM_1.1'>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_clear' mangled-name='perfsym_space_clear' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_clear@@PERFSYM_1'>
      <return type-id='type-id-108'/>
    </function-decl>
    <function-decl name='perfsym_space_mapping' mangled-name='perfsym_space_mapping' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_mapping@@PERFSYM_1'>
      <parameter type-id='type-id-101' name='index'/>
      <parameter type-id='type-id-68' name='mapping'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_file' mangled-name='perfsym_space_file' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_file@@PERFSYM_1.1'>
      <parameter type-id='type-id-13' name='address'/>
      <parameter type-id='type-id-112' name='bytes'/>
      <parameter type-id='type-id-102' name='size'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_resolve' mangled-name='perfsym_space_resolve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_resolve@@PERFSYM_1'>
      <parameter type-id='type-id-13' name='address'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_unwind' mangled-name='perfsym_space_unwind' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_unwind@@PERFSYM_1'>
      <parameter type-id='type-id-17' name='architecture'/>
      <parameter type-id='type-id-13' name='ip'/>
      <parameter type-id='type-id-72' name='registers'/>
      <parameter type-id='type-id-101' name='register_count'/>
      <parameter type-id='type-id-109' name='memory'/>
      <parameter type-id='type-id-101' name='memory_size'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_space_free' mangled-name='perfsym_space_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_space_free@@PERFSYM_1'>
      <return type-id='type-id-108'/>
    </function-decl>
    <function-decl name='perfsym_recording_open' mangled-name='perfsym_recording_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_open@@PERFSYM_1'>
      <parameter type-id='type-id-17' name='path'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_recording_next' mangled-name='perfsym_recording_next' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_next@@PERFSYM_1'>
      <parameter type-id='type-id-75' name='sample'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_recording_field' mangled-name='perfsym_recording_field' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_field@@PERFSYM_1.1'>
      <parameter type-id='type-id-101' name='index'/>
      <parameter type-id='type-id-100' name='value'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_recording_space' mangled-name='perfsym_recording_space' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_space@@PERFSYM_1'>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_recording_warning' mangled-name='perfsym_recording_warning' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_warning@@PERFSYM_1'>
      <parameter type-id='type-id-101' name='index'/>
      <return type-id='type-id-17'/>
    </function-decl>
    <function-decl name='perfsym_recording_free' mangled-name='perfsym_recording_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_recording_free@@PERFSYM_1'>
      <return type-id='type-id-108'/>
    </function-decl>
    <function-decl name='perfsym_tables_open' mangled-name='perfsym_tables_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_tables_open@@PERFSYM_1.1'>
      <parameter type-id='type-id-52' name='paths'/>
      <parameter type-id='type-id-101' name='path_count'/>
      <parameter type-id='type-id-17' name='question'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_tables_name' mangled-name='perfsym_tables_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_tables_name@@PERFSYM_1.1'>
      <parameter type-id='type-id-101' name='table'/>
      <return type-id='type-id-17'/>
    </function-decl>
    <function-decl name='perfsym_tables_value' mangled-name='perfsym_tables_value' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_tables_value@@PERFSYM_1.1'>
      <parameter type-id='type-id-101' name='table'/>
      <parameter type-id='type-id-101' name='row'/>
      <parameter type-id='type-id-101' name='column'/>
      <parameter type-id='type-id-100' name='value'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_tables_stream' mangled-name='perfsym_tables_stream' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_tables_stream@@PERFSYM_1.1'>
      <parameter type-id='type-id-101' name='table'/>
      <parameter type-id='type-id-44' name='stream'/>
      <return type-id='type-id-41'/>
    </function-decl>
    <function-decl name='perfsym_tables_warning' mangled-name='perfsym_tables_warning' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_tables_warning@@PERFSYM_1.1'>
      <parameter type-id='type-id-101' name='index'/>
      <return type-id='type-id-17'/>
    </function-decl>
    <function-decl name='perfsym_tables_free' mangled-name='perfsym_tables_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='perfsym_tables_free@@PERFSYM_1.1'>
      <return type-id='type-id-108'/>
    </function-decl>
    <namespace-decl name='perfsym'>
      <namespace-decl name='core'>
        <class-decl name='Chunk' visibility='default' is-declaration-only='yes' id='type-id-59'/>
        <class-decl name='ElfImage' visibility='default' is-declaration-only='yes' id='type-id-116'/>
        <class-decl name='Image' visibility='default' is-declaration-only='yes' id='type-id-90'/>
        <class-decl name='TracePlayer' visibility='default' is-declaration-only='yes' id='type-id-93'/>
      </namespace-decl>
    </namespace-decl>
    <function-type size-in-bits='64' id='type-id-84'>
      <return type-id='type-id-8'/>
    </function-type>
  </abi-instr>
</abi-corpus>
